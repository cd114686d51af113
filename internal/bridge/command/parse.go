// Package command obeys what a person tells the bridge itself in a chat: /new, /stop and /status.
package command

import "strings"

// maxLength spares a long message from being split into words.
const maxLength = 200

// Command is a message of the form "/name argument". Any other message gives the zero value.
type Command struct{ Name, Argument string }

// Parse reads a command, also as chat apps deliver it: after a mention of the bot, with "@bot" on
// the name, or with "!" where the app keeps "/" for itself.
func Parse(text string) Command {
	if len(text) > maxLength {
		return Command{}
	}

	words := strings.Fields(text)
	if len(words) > 0 && (strings.HasPrefix(words[0], "<@") || strings.HasPrefix(words[0], "@")) {
		words = words[1:]
	}
	if len(words) == 0 || len(words) > 2 {
		return Command{}
	}
	if !strings.HasPrefix(words[0], "/") && !strings.HasPrefix(words[0], "!") {
		return Command{}
	}

	name, _, _ := strings.Cut(words[0][1:], "@")
	return Command{Name: strings.ToLower(name), Argument: strings.Join(words[1:], "")}
}

// Known reports whether Obey takes this command. Any other is a message for the agent.
func (c Command) Known() bool {
	switch c.Name {
	case "new", "stop", "status", "start":
		return c.Argument == ""
	}
	return false
}
