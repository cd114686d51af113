package provider

import "encoding/json"

// Address names a conversation: a contact on one account, and perhaps a topic or thread there.
type Address struct {
	Provider string `json:"provider,omitempty"`
	Alias    string `json:"alias"`
	Source   string `json:"source"`
	Contact  string `json:"contactRef"`
	Thread   string `json:"thread,omitempty"`
}

// Chat returns the address without its thread.
func (a Address) Chat() Address {
	a.Thread = ""
	return a
}

// SameChat reports whether two addresses name one chat, whichever thread and provider they give.
func (a Address) SameChat(other Address) bool {
	return a.Alias == other.Alias && a.Source == other.Source && a.Contact == other.Contact
}

// Message is one thing that a person sent.
type Message struct {
	// ID is the same each time the provider delivers this message. Empty means no such id.
	ID              string
	Source, Contact string
	// Sender is the person's own id, where the contact can be a group.
	Sender string
	// Thread is the topic or thread it was written in; Opens the one that an answer would start.
	Thread, Opens string
	// Ref is the message's id in its chat; Quotes that of the message it replies to.
	Ref, Quotes string
	// Messages of one delivery that share a Batch make a single turn.
	Batch string

	Text  string
	Files []File
	// Press identifies a button press, whose Text is the button's command.
	Press string
	// Raw is the provider's own event, for prompt templates.
	Raw json.RawMessage
}

// File is something sent with a message: its bytes, a link, or a Ref that Fetch understands.
type File struct {
	Name string `json:"name"`
	MIME string `json:"mime,omitempty"`
	Size int64  `json:"size,omitempty"`
	Ref  string `json:"ref,omitempty"`
	Link string `json:"link,omitempty"`
	Data []byte `json:"data,omitempty"`
}

// Inbound is what one webhook carried.
type Inbound struct {
	Messages []Message
	// Challenge is echoed to complete a handshake.
	Challenge string
	// Ignored is why there are no messages.
	Ignored string
	// Bounces are messages that the provider accepted earlier and then could not deliver.
	Bounces []Bounce
}

// Bounce reports a late failure to deliver the message with this Ref.
type Bounce struct{ Source, Contact, Ref, Reason string }

// The reasons that every dialect shares for ignoring a webhook.
const (
	NoText     = "no_text"
	OwnMessage = "bot_or_self_message"
)

// Single wraps one message, or ignores it if it holds nothing.
func Single(message Message) Inbound {
	if message.Empty() {
		return Inbound{Ignored: NoText}
	}
	return Inbound{Messages: []Message{message}}
}

// Empty reports whether there is nothing to give an agent.
func (m Message) Empty() bool { return Blank(m.Text) && len(m.Files) == 0 && m.Press == "" }

// Outgoing is a message to send. Its text is Markdown.
type Outgoing struct {
	// Key stays the same when a send is tried again.
	Key         string       `json:"key,omitempty"`
	Text        string       `json:"text"`
	Buttons     []Button     `json:"buttons,omitempty"`
	Attachments []Attachment `json:"-"`
}

// Button sends its command back when it is pressed.
type Button struct {
	Label   string `json:"label"`
	Command string `json:"command"`
}

// The types of attachment.
const (
	Photo    = "photo"
	Video    = "video"
	Audio    = "audio"
	Document = "document"
)

// Attachment is a file to send.
type Attachment struct {
	Type, Name, MIME, Caption string
	Data                      []byte
}

// Receipt describes a request that the provider accepted.
type Receipt struct {
	// Refs are the ids of the messages that it made.
	Refs []string
	// Source and Contact are set when replies will come from another address than was written to.
	Source, Contact string
}
