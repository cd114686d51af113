package command

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
)

// maxButtons is how many choices one message offers. A list in WhatsApp holds ten.
const maxButtons = 10

// Conversations obeys /new, /list and /switch.
type Conversations struct {
	Spawner spawn.Spawner
	Work    Work
}

func listProjects(tx *state.Tx, r request) provider.Outgoing {
	const howToAdd = "To add one, run `agentgram bridge project add FOLDER` on your computer."

	projects := project.All(tx)
	if len(projects) == 0 {
		return say("There are no projects yet. " + howToAdd)
	}

	answer := say("Start a conversation in which project?")
	var others []string
	for i, p := range projects {
		if i < maxButtons {
			answer.Buttons = append(answer.Buttons, provider.Button{Label: p.Name, Command: "/new " + p.Name})
		} else {
			others = append(others, markup.Literal(p.Name))
		}
	}

	if len(projects) == 1 {
		answer.Text += " " + howToAdd
	}
	if len(others) > 0 {
		answer.Text += " For these, send " + r.typed("new") + " and the name: " + strings.Join(others, ", ")
	}
	return answer
}

// start copies the chat's own session. One that is only replied to may be a task's, or trusted with more.
func (c Conversations) start(tx *state.Tx, r request) (state.Session, provider.Outgoing) {
	switch {
	case r.Argument != "":
		return c.startInProject(tx, r)
	case r.bound.ID == "":
		return r.bound, say(nothingRunning)
	case r.bound.Attached():
		return r.bound, say(runsElsewhere)
	}
	return c.startLike(tx, r, r.bound)
}

func (c Conversations) startInProject(tx *state.Tx, r request) (state.Session, provider.Outgoing) {
	p, found := project.Find(tx, r.Argument)
	if !found {
		answer := listProjects(tx, r)
		answer.Text = "No project is named " + markup.Literal(markup.Excerpt(r.Argument, maxTitle)) + ". " + answer.Text
		return state.Session{}, answer
	}

	info, err := os.Stat(p.Cwd)
	if err != nil || !info.IsDir() {
		return state.Session{}, say(project.Bold(p.Name) + ": its folder is gone: " + markup.Literal(p.Cwd))
	}

	// Permissions come from the project alone, so that what one may do unasked does not spread to the next.
	paired := access.PairedWatcher(tx).Agent
	agent := state.Agent{
		Adapter:     cmp.Or(p.Adapter, paired.Adapter, r.bound.Adapter, adapter.ClaudeCode),
		Cwd:         p.Cwd,
		Permissions: p.Permissions,
		Servers:     paired.Servers,
	}
	r.Restart.Named = true
	r.Restart.Binding.Person = r.From.ID
	return c.startLike(tx, r, state.Session{Agent: agent, Owner: &r.From})
}

func (c Conversations) startLike(tx *state.Tx, r request, like state.Session) (state.Session, provider.Outgoing) {
	fresh, err := c.Spawner.StartOver(tx, like, r.Restart)
	if err != nil {
		return r.bound, say("Too many conversations are waiting to start. Try again later.")
	}

	text := project.Prefix(tx, fresh, r.From.Address) + "This is a new conversation."
	return fresh, say(text + c.leave(tx, r))
}

// leave keeps the chat's former session on its list, and says so if that is still at work.
func (c Conversations) leave(tx *state.Tx, r request) string {
	state.Sessions.Edit(tx, state.KeyOf(r.bound.ID), func(s *state.Session) {
		s.StartedIn = cmp.Or(s.StartedIn, r.Binding.Address)
	})

	// A topic that gets its own conversation takes nothing from the chat around it.
	if !c.Work.running(tx, r.bound) || r.Binding.Thread != r.From.Thread {
		return ""
	}
	return " The last one is still working, and will answer here."
}

func (c Conversations) list(tx *state.Tx, r request) provider.Outgoing {
	all := conversationsOf(tx, r)
	if len(all) == 0 {
		return say(nothingRunning)
	}

	// One that was left without a word is not worth going back to.
	all = slices.DeleteFunc(all, func(s state.Session) bool { return s.ID != r.bound.ID && tx.LastTurn(s.ID) == 0 })

	var answer provider.Outgoing
	var lines []string
	for _, s := range all[:min(len(all), maxButtons)] {
		line := numberedTitle(tx, r, s)
		if c.Work.running(tx, s) {
			line += " (" + c.Work.condition(tx, s) + ")"
		}
		if s.ID == r.bound.ID {
			line += " ← you are here"
		} else {
			answer.Buttons = append(answer.Buttons, buttonFor(tx, "switch", "Go to", s))
		}
		lines = append(lines, line)
	}

	if len(all) > maxButtons {
		lines = append(lines, fmt.Sprintf("%d older ones are not shown.", len(all)-maxButtons))
	}
	answer.Text = "**Conversations**\n" + strings.Join(lines, "\n")
	return answer
}

// switchTo binds the chat to an earlier conversation. A project that has none gets its first.
func (c Conversations) switchTo(tx *state.Tx, r request) (state.Session, provider.Outgoing) {
	if r.Argument == "" {
		return state.Session{}, c.list(tx, r)
	}

	picked := pick(tx, r)
	_, isProject := project.Find(tx, r.Argument)
	if len(picked) == 0 && isProject {
		return c.startInProject(tx, r)
	}
	if len(picked) == 0 {
		return state.Session{}, noSuchConversation(r)
	}

	s := picked[0]
	binding := r.Restart.Binding
	binding.SessionID = s.ID
	binding.Person = r.From.ID
	access.Bind(tx, binding)

	text := "You are now in " + markup.Literal(title(tx, r, s))
	if s.ID != r.bound.ID {
		text += "\n" + c.leave(tx, r)
	}
	return s, say(text)
}
