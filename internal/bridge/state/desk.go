package state

import (
	"agentgram/internal/bridge/provider"
	"agentgram/internal/wire"
)

// The tables behind the desk in the chat. The last two have one record each.
const (
	DeskItems    Table[DeskItem]    = "deskItems" // the item's code
	DeskSettings Table[DeskSetting] = "deskSettings"
	DeskPrompts  Table[DeskPrompt]  = "deskPrompts"
)

// DeskKey is the key of the one record in DeskSettings, and in DeskPrompts.
const DeskKey Key = "owner"

// DeskSetting says who gets the desk. By default it is whoever paired last.
type DeskSetting struct {
	Off   bool    `json:"off,omitempty"`
	Owner *Person `json:"owner,omitempty"`
}

// DeskItem is a need on a wire, of which its owner has been told in a chat.
type DeskItem struct {
	// Code names it in its buttons.
	Code  string `json:"code"`
	Owner Person `json:"owner"`

	Wire string  `json:"wire"`
	Task wire.ID `json:"task"`
	// TaskTs tells the task from one with the same id on a wire that was made anew.
	TaskTs   int64 `json:"taskTs"`
	Revision int   `json:"revision"`

	// Message is what was posted, and MessageKeys are its copies in the outbox.
	Message     provider.Outgoing `json:"message"`
	MessageKeys []string          `json:"messageKeys"`

	// Decision is set while the owner's choice is on its way to the wire.
	Decision *DeskDecision `json:"decision,omitempty"`
	// Outcome says what the owner decided. It is empty if the item was closed by something else.
	Outcome  string `json:"outcome,omitempty"`
	ClosedTs int64  `json:"closedTs,omitempty"`
}

// DeskDecision is what the owner chose.
type DeskDecision struct {
	Action wire.OwnerAction `json:"action"`
	Bid    wire.ID          `json:"bid,omitempty"`
	Text   string           `json:"text,omitempty"`
	// ReplyTo hears what comes of it.
	ReplyTo provider.Address `json:"replyTo"`
	MadeTs  int64            `json:"madeTs"`
	// Tried is set before the wire is asked, since its answer can get lost.
	Tried bool `json:"tried,omitempty"`
	// Delayed means that the owner has been told that the wire cannot be reached.
	Delayed bool `json:"delayed,omitempty"`
}

// DeskPrompt has the owner's next message taken as the words that an action needs.
type DeskPrompt struct {
	Code   string           `json:"code"`
	Action wire.OwnerAction `json:"action"`
	// Asked is the person who pressed the button, and where.
	Asked   Person `json:"asked"`
	UntilTs int64  `json:"untilTs"`
	// Discard drops the message instead: it is the rest of one that was refused as too long.
	Discard bool `json:"discard,omitempty"`
}
