// Package command obeys what a person tells the bridge itself in a chat. list.go has the commands.
package command

import "strings"

// Command is a message of the form "/name argument". Any other message gives the zero value.
type Command struct{ Name, Argument string }

// Parse reads a command, also as chat apps deliver it: after a mention of the bot, with "@bot" on
// the name, or with "!" where the app keeps "/" for itself.
func Parse(text string) Command {
	words := strings.Fields(text)
	if len(words) > 0 && (strings.HasPrefix(words[0], "<@") || strings.HasPrefix(words[0], "@")) {
		words = words[1:]
	}
	if len(words) == 0 {
		return Command{}
	}
	if !strings.HasPrefix(words[0], "/") && !strings.HasPrefix(words[0], "!") {
		return Command{}
	}

	name, _, _ := strings.Cut(words[0][1:], "@")
	return Command{Name: strings.ToLower(name), Argument: strings.Join(words[1:], " ")}
}

// Known reports whether Obey takes this command. Any other is a message for the agent.
func (c Command) Known() bool {
	_, known := c.entry()
	return known
}
