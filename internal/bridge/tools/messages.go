package tools

import (
	"errors"
	"strings"

	"agentgram/internal/bridge/files"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/transmit"
)

// Messages are the tools that write to people.
type Messages struct {
	Transmitter transmit.Transmitter
	Contacts    transmit.Contacts
}

func (m Messages) register(r registry) {
	add(r, "transmit_message", reachesOut, m.transmit,
		"Send Markdown text or files to a contact, and bind the contact to a session so that their reply "+
			"returns to it.")
	add(r, "message_owner", adds, m.messageOwner,
		"Send Markdown text to the person who paired with this bridge, and to nobody else. Their reply "+
			"returns to this session.")
}

func (m Messages) registerForSessions(r registry) {
	add(r, "transmit_message", adds, m.transmitAsSession,
		"Send Markdown text, or files under your working directory, to one of your contacts. With no "+
			"contact_ref it goes to whoever wrote to you, or else to your owner.")
	add(r, "message_owner", adds, m.messageOwnerAsSession, "Send Markdown text to your owner's chat.")
}

type transmitOptions struct {
	Provider string `json:"provider,omitempty" jsonschema:"agentpush (the default), telegram, whatsapp, slack or generic"`
	Alias    string `json:"alias,omitempty" jsonschema:"The imported server, bot or credential to send through"`
	Source   string `json:"source,omitempty" jsonschema:"The channel: for agentpush its name, for Slack its id"`
	Thread   string `json:"thread,omitempty" jsonschema:"A Telegram topic or a Slack thread"`

	Text        string             `json:"text,omitempty" arg:"exact"`
	Attachments []files.Attachment `json:"attachments,omitempty"`

	Bind *bool `json:"bind,omitempty" jsonschema:"Route the contact's replies to this session (default true)"`
}

func (o transmitOptions) message(contact, sessionID string) transmit.Message {
	return transmit.Message{
		To: provider.Address{
			Provider: strings.ToLower(o.Provider),
			Alias:    o.Alias,
			Source:   o.Source,
			Contact:  contact,
			Thread:   o.Thread,
		},
		SessionID:   sessionID,
		Text:        o.Text,
		Attachments: o.Attachments,
		Bind:        o.Bind == nil || *o.Bind,
	}
}

// outcome marks a result that holds an error as a failure.
func outcome(result transmit.Result) (transmit.Result, error) {
	if result.Error != "" {
		return result, failure{result}
	}
	return result, nil
}

type transmitArgs struct {
	transmitOptions
	Contact   string `json:"contact_ref" jsonschema:"The person; on Telegram, the chat id"`
	SessionID string `json:"sessionId"`
}

func (m Messages) transmit(c call, args transmitArgs) (transmit.Result, error) {
	return outcome(m.Transmitter.Send(c, args.message(args.Contact, args.SessionID)))
}

type sessionTransmitArgs struct {
	transmitOptions
	Contact   string `json:"contact_ref,omitempty"`
	SessionID string `json:"sessionId,omitempty" jsonschema:"Leave it out: you send as yourself"`
}

func (m Messages) transmitAsSession(c call, args sessionTransmitArgs) (transmit.Result, error) {
	if args.SessionID != "" && args.SessionID != c.session.ID {
		return outcome(transmit.NotSent(errors.New("a session can send only as itself; leave out sessionId")))
	}

	message := args.message(args.Contact, c.session.ID)
	recipient, err := m.Contacts.Find(*c.session, message.To)
	if err != nil {
		return outcome(transmit.NotSent(err))
	}

	message.To = recipient.Address
	message.Bind = message.Bind && recipient.MayBind
	message.Root = c.session.Cwd
	// A program can try again after an outage. An agent's turn ends, and its answer would end with it.
	message.Durable = true
	return outcome(m.Transmitter.Send(c, message))
}

type textArgs struct {
	Text string `json:"text" arg:"exact"`
}

type messageOwnerArgs struct {
	textArgs
	sessionArgs
}

// messageOwner takes no address and no files, which is why a guarded agent may use it.
func (m Messages) messageOwner(c call, args messageOwnerArgs) (transmit.Result, error) {
	owner, err := m.Contacts.Paired(args.SessionID)
	if err != nil {
		return outcome(transmit.NotSent(err))
	}

	message := transmit.Message{
		To:        owner.Address,
		SessionID: args.SessionID,
		Text:      args.Text,
		Bind:      owner.MayBind,
		Durable:   true,
	}
	return outcome(m.Transmitter.Send(c, message))
}

func (m Messages) messageOwnerAsSession(c call, args textArgs) (transmit.Result, error) {
	if c.session.Owner == nil {
		return outcome(transmit.NotSent(errors.New("this session has no owner in a chat")))
	}

	message := transmit.Message{To: c.session.Owner.Address, SessionID: c.session.ID, Text: args.Text, Durable: true}
	return outcome(m.Transmitter.Send(c, message))
}
