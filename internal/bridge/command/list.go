package command

import (
	"math"
	"strings"

	"agentgram/internal/bridge/provider"
)

// entry is one command, as /help and an app's menu show it.
type entry struct {
	name, about string
	// forOwner keeps a command from everyone but the owner. Only the owner can give one an argument, too.
	forOwner bool
	// maxWords is how many words may follow the name. With more, the message is for the agent.
	maxWords int
}

// anyWords is for the commands that leave a session or stop it. Words after them must not join its queue.
const anyWords = math.MaxInt

func list() []entry {
	return []entry{
		{name: "new", about: "Start a new conversation", maxWords: anyWords},
		{name: "projects", about: "Start one in another project", forOwner: true},
		{name: "list", about: "List your conversations", forOwner: true},
		{name: "switch", about: "Go to another conversation", forOwner: true, maxWords: anyWords},
		{name: "status", about: "Show what is running"},
		{name: "stop", about: "Stop what is running", maxWords: anyWords},
		{name: "retry", about: "Try again what failed or was stopped", maxWords: 1},
		{name: "diff", about: "Show the uncommitted changes", forOwner: true, maxWords: 1},
		{name: "desk", about: "Show what needs you on your wires", forOwner: true},
		{name: "help", about: "Show the commands"},
	}
}

// Menu lists the commands for an app's own menu.
func Menu() []provider.MenuItem {
	var menu []provider.MenuItem
	for _, e := range list() {
		menu = append(menu, provider.MenuItem{Command: e.name, Description: e.about})
	}
	return menu
}

func (c Command) entry() (entry, bool) {
	// Telegram sends /start when someone opens the chat.
	if c.Name == "start" {
		c.Name = "status"
	}

	for _, e := range list() {
		if e.name == c.Name {
			return e, len(strings.Fields(c.Argument)) <= e.maxWords
		}
	}
	return entry{}, false
}

// help lists the commands that the asker may give.
func help(r request) provider.Outgoing {
	lines := []string{"Write what you want done, or send a command.", ""}
	for _, e := range list() {
		if r.isOwner || !e.forOwner {
			lines = append(lines, r.typed(e.name)+" – "+e.about)
		}
	}

	if r.isOwner {
		lines = append(lines, "", "A project's name can follow, as in "+r.typed("new")+" shop. "+
			"Reply to a message to write to the conversation that sent it.")
	}
	return say(strings.Join(lines, "\n"))
}
