package provider

import (
	"encoding/json"
	"strings"
)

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

// The reasons for ignoring a webhook that the providers share.
const (
	NoText      = "no_text"
	OwnMessage  = "bot_or_self_message"
	NotAMessage = "not_a_message"
	// OtherAccount means that the webhook was meant for another account than the alias names.
	OtherAccount = "other_account"
)

// Bounce reports a late failure to deliver the message with this Ref.
type Bounce struct{ Source, Contact, Ref, Reason string }

// Message is one thing that a person sent.
type Message struct {
	// ID is the same each time the provider delivers this message. Empty means no such id.
	ID              string
	Source, Contact string
	// Sender is the person's own id, where the contact can be a group.
	Sender   string
	Audience Audience
	// Thread is the topic or thread it was written in; Opens the one that an answer would start.
	Thread, Opens string
	// Ref is the message's id in its chat; RepliesTo that of the message which it answers.
	Ref, RepliesTo string
	// Edits is the Ref of the sender's earlier message, if this is a new version of that.
	Edits string
	// RepliesToBot is set where the app says that the bot wrote that message, and RepliedText where it has its text.
	RepliesToBot bool
	RepliedText  string
	// Messages of one delivery that share a Batch make a single turn.
	Batch string

	// Text holds only the sender's own words. Anyone else's are in Quotations.
	Text       string
	Quotations []Quotation
	Files      []File
	// Notes describe what is neither words nor a file, such as a place or a sticker.
	Notes []string
	// Withheld names a kind of message whose content the app does not pass on.
	Withheld string
	// Press identifies a button press, whose Text is the button's command.
	Press string
	// Raw is the provider's own event, for prompt templates.
	Raw json.RawMessage
}

// Audience is whom a message speaks to, as far as its provider can tell.
type Audience int

const (
	// Private messages are written in a chat with the bot alone.
	Private Audience = iota
	// ToBot messages are written in a channel or group, and mention or answer the bot.
	ToBot
	// ToGroup messages name nobody. They are for the bot only in a thread of its own.
	ToGroup
	// ToOthers messages begin by naming someone else, and are never for the bot.
	ToOthers
)

// Quotation is something that the sender passed on or quoted, and did not write.
type Quotation struct {
	// Forwarded tells a whole message that was passed on from words that were quoted.
	Forwarded bool
	// Author is the name that the app shows, if any. Its owner chose it.
	Author string
	Text   string
	// At is the byte of the message's Text before which the quotation stood.
	At int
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

// Single wraps one message, or ignores it if it holds nothing.
func Single(message Message) Inbound {
	if message.Empty() {
		return Inbound{Ignored: NoText}
	}
	return Inbound{Messages: []Message{message}}
}

// Empty reports whether there is nothing to give an agent.
func (m Message) Empty() bool {
	for _, quotation := range m.Quotations {
		if !Blank(quotation.Text) {
			return false
		}
	}
	return Blank(m.Text) && len(m.Files) == 0 && len(m.Notes) == 0 && m.Press == ""
}

// Write adds the sender's own words to the end of the message.
func (m *Message) Write(text string) { m.Text += text }

// Quote adds someone else's words to the end of the message.
func (m *Message) Quote(quotation Quotation) {
	quotation.At = len(m.Text)
	m.Quotations = append(m.Quotations, quotation)
}

// WriteWithQuotes adds text from an app in which a line that starts with ">" is a quotation.
// Inside a block of code, such a line is code.
func (m *Message) WriteWithQuotes(text string) {
	var own, quoted strings.Builder
	own.WriteString(m.Text)
	endQuotation := func() {
		if quoted.Len() > 0 {
			words := strings.TrimSuffix(quoted.String(), "\n")
			m.Quotations = append(m.Quotations, Quotation{Text: words, At: own.Len()})
			quoted.Reset()
		}
	}

	var inCode bool
	for line := range strings.Lines(text) {
		if rest, isQuoted := strings.CutPrefix(line, ">"); isQuoted && !inCode {
			quoted.WriteString(strings.TrimPrefix(rest, " "))
			continue
		}
		endQuotation()
		own.WriteString(line)
		if strings.Count(line, "```")%2 == 1 {
			inCode = !inCode
		}
	}
	endQuotation()
	m.Text = own.String()
}

// Blank reports whether text holds nothing but white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }
