package desk

import (
	"strings"

	"agentgram/internal/bridge/route"
	"agentgram/internal/wire"
)

// CommandName is the chat command of the desk's buttons. Alone, it shows what waits.
const CommandName = "desk"

// neverMind is the action of the button that ends a prompt.
const neverMind wire.OwnerAction = "never_mind"

// topic is what a button or a message is about: an item, and perhaps an action on it.
type topic struct {
	code   string
	action wire.OwnerAction
	bid    wire.ID
}

// String stands in for the session of a desk message, so that a reply to the message finds its topic.
func (t topic) String() string { return route.DeskSession + t.argument() }

// command is what a button sends.
func (t topic) command() string { return "/" + CommandName + " " + t.argument() }

func (t topic) argument() string {
	if t.bid != 0 {
		return t.code + ":" + string(t.action) + ":" + t.bid.String()
	}
	return t.code + ":" + string(t.action)
}

func parseTopic(argument string) topic {
	code, rest, _ := strings.Cut(argument, ":")
	action, bid, _ := strings.Cut(rest, ":")

	// A bid that is no id is left out, and then matches no button.
	id, _ := wire.ParseID(bid)
	return topic{code: code, action: wire.OwnerAction(action), bid: id}
}
