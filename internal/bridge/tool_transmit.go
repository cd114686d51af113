package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const (
	maxMessageBytes  = 200_000
	transmitPatience = 45 * time.Second
)

type transmitOptions struct {
	Provider    string           `json:"provider,omitempty" jsonschema:"agentpush (the default), telegram, whatsapp, slack or generic"`
	Alias       string           `json:"alias,omitempty" jsonschema:"The imported server, bot or credential to send through"`
	Source      string           `json:"source,omitempty" jsonschema:"The channel: for agentpush its name, for Slack its id"`
	Thread      string           `json:"thread,omitempty" jsonschema:"A Telegram topic or a Slack thread"`
	Text        string           `json:"text,omitempty"`
	Attachments []attachmentArgs `json:"attachments,omitempty"`
	Bind        *bool            `json:"bind,omitempty" jsonschema:"Route the contact's replies to this session (default true)"`
}

type transmitArgs struct {
	transmitOptions
	Contact   string `json:"contact_ref" jsonschema:"The person; on Telegram, the chat id"`
	SessionID string `json:"sessionId"`
}

type sessionTransmitArgs struct {
	transmitOptions
	Contact   string `json:"contact_ref,omitempty"`
	SessionID string `json:"sessionId,omitempty" jsonschema:"Leave it out: you send as yourself"`
}

type transmitResult struct {
	Sent       bool   `json:"sent"`
	Bound      bool   `json:"bound"`
	MessageID  string `json:"message_id,omitempty"`
	Previous   string `json:"previous_session_id,omitempty"`
	Note       string `json:"note,omitempty"`
	Error      string `json:"error,omitempty"`
	Blocked    string `json:"blocked_reason,omitempty"`
	Suggestion string `json:"suggestion,omitempty"`
	PartsSent  int    `json:"parts_sent,omitempty"`
}

func notSent(err error, partsSent int) (transmitResult, error) {
	result := transmitResult{Error: err.Error(), PartsSent: partsSent}
	if refusal, ok := errors.AsType[*provider.Refusal](err); ok {
		result.Blocked, result.Suggestion = refusal.Blocked, refusal.Suggestion
	}
	return result, failure{result}
}

func (o transmitOptions) address(contact string) provider.Address {
	return provider.Address{Provider: strings.ToLower(o.Provider), Alias: o.Alias, Source: o.Source, Contact: contact, Thread: o.Thread}
}

func (b *Bridge) transmit(c call, args transmitArgs) (transmitResult, error) {
	return b.transmitTo(c, args.address(args.Contact), args.SessionID, args.transmitOptions)
}

func (b *Bridge) transmitAsSession(c call, args sessionTransmitArgs) (transmitResult, error) {
	if args.SessionID != "" && args.SessionID != c.session.ID {
		return notSent(errors.New("a session can send only as itself; leave out sessionId"), 0)
	}
	to, mayBind, err := b.contactOf(*c.session, args.address(args.Contact))
	if err != nil {
		return notSent(err, 0)
	}
	if !mayBind {
		args.Bind = new(false)
	}
	return b.transmitTo(c, to, c.session.ID, args.transmitOptions)
}

// contactOf completes an address from those that a session may write to.
func (b *Bridge) contactOf(session state.Session, asked provider.Address) (to provider.Address, mayBind bool, err error) {
	var near, own []provider.Address
	_ = b.store.View(func(tx *state.Tx) {
		if turn, _ := state.Turns.First(tx, state.KeyOf(session.ID)); turn.From.Contact != "" && turn.From.Provider != wireProvider {
			near = append(near, turn.From)
		}
		if session.Owner != nil {
			near = append(near, session.Owner.Address)
		}
		for _, binding := range tx.BindingsOf(session.ID) {
			own = append(own, binding.Address)
		}
	})
	own = append(own, session.Contacts...)
	if asked.Contact == "" && len(near) == 0 && len(own) > 1 {
		return to, false, errors.New("this session has several contacts; name one in contact_ref")
	}
	for _, known := range append(near, own...) {
		if to, ok := b.complete(asked, known); ok {
			return to, slices.Contains(own, known) && to.Thread == known.Thread, nil
		}
	}
	return to, false, errors.New("this session may write only to the contacts that are bound to it or were listed when it started")
}

// complete fills each address's gaps from the other, and reports whether they then agree.
func (b *Bridge) complete(asked, known provider.Address) (provider.Address, bool) {
	fill := func(a, from provider.Address) provider.Address {
		return b.canonical(provider.Address{
			Provider: cmp.Or(a.Provider, from.Provider), Alias: cmp.Or(a.Alias, from.Alias),
			Source: cmp.Or(a.Source, from.Source), Contact: cmp.Or(a.Contact, from.Contact),
		})
	}
	to, allowed := fill(asked, known), fill(known, asked)
	if p, ok := b.providers[to.Provider]; ok && p.Traits().Rooms {
		allowed.Source = known.Source
	}
	agree := to == allowed
	to.Thread = cmp.Or(asked.Thread, known.Thread)
	return to, agree
}

func (b *Bridge) transmitTo(c call, to provider.Address, sessionID string, o transmitOptions) (transmitResult, error) {
	to, message, err := b.compose(c, to, o)
	if err != nil {
		return notSent(err, 0)
	}
	var receipts []provider.Receipt
	err = b.send(c, shipment{to: to, message: message, patience: transmitPatience, sent: func(_ int, receipt provider.Receipt) error {
		receipts = append(receipts, receipt)
		return nil
	}})
	if err == nil && len(receipts) == 0 {
		err = errors.New("text or attachments required")
	}
	if err != nil {
		return notSent(err, len(receipts))
	}

	result := transmitResult{Sent: true, Bound: o.Bind == nil || *o.Bind}
	if refs := receipts[0].Refs; len(refs) > 0 {
		result.MessageID = refs[0]
	}
	err = b.store.Update(func(tx *state.Tx) error {
		from := to
		for _, receipt := range receipts {
			from = remember(tx, to, sessionID, receipt)
		}
		if result.Bound {
			session, previous := bind(tx, state.Binding{Address: from, SessionID: sessionID})
			result.Previous, result.Note = b.bindingNotes(session, previous)
		}
		return nil
	})
	if err != nil {
		result.Bound, result.Error = false, "the message was sent, but its binding was not stored: "+err.Error()
		return result, failure{result}
	}
	return result, nil
}

// compose checks a message and its address, and reads its files.
func (b *Bridge) compose(c call, to provider.Address, o transmitOptions) (provider.Address, provider.Outgoing, error) {
	message := provider.Outgoing{Text: o.Text}
	to.Provider = cmp.Or(to.Provider, defaultProvider)
	p, err := b.provider(to.Provider, sends)
	if err != nil {
		return to, message, err
	}
	to.Alias = cmp.Or(to.Alias, p.Traits().DefaultAlias)
	size := len(o.Text)
	for _, file := range o.Attachments {
		size += len(file.Caption)
	}
	switch to = p.Canonical(to); {
	case provider.Blank(o.Text) && len(o.Attachments) == 0:
		err = errors.New("text or attachments required")
	case size > maxMessageBytes:
		err = fmt.Errorf("the text is %d bytes, and the limit is %d; send it as an attachment", size, maxMessageBytes)
	case to.Alias == "":
		err = fmt.Errorf("alias required for %s provider", to.Provider)
	case to.Source == "" && !p.Traits().Rooms:
		err = errors.New("source is required")
	case c.session != nil:
		message.Attachments, err = b.readAttachments(o.Attachments, c.session.Cwd)
	default:
		message.Attachments, err = b.readAttachments(o.Attachments, "")
	}
	return to, message, err
}

// bindingNotes points out what may be a mistyped session id.
func (b *Bridge) bindingNotes(session state.Session, previous state.Binding) (takenFrom, note string) {
	if session.Attached() && !session.Fetched && !b.listeners.known(session.ID) {
		note = "The bridge did not start this session and it has never fetched, so replies will wait until inbound_next is called with its id. "
	}
	if previous.SessionID != "" && previous.SessionID != session.ID {
		takenFrom = previous.SessionID
		note += fmt.Sprintf("This contact was bound to session %s, which no longer gets their messages.", takenFrom)
	}
	return takenFrom, strings.TrimSpace(note)
}

type messageOwnerArgs struct {
	Text      string `json:"text"`
	SessionID string `json:"sessionId"`
}

// messageOwner takes no address and no files, which is why a guarded agent may use it.
func (b *Bridge) messageOwner(c call, args messageOwnerArgs) (transmitResult, error) {
	var owner *state.Person
	var mayBind bool
	_ = b.store.View(func(tx *state.Tx) {
		if owner = pairedPerson(tx); owner != nil {
			// A session that the bridge runs keeps its chat; a reply that quotes this message still comes here.
			binding, _ := state.Bindings.Get(tx, state.AddressKey(owner.Address))
			holder, _ := state.Sessions.Get(tx, state.KeyOf(binding.SessionID))
			mayBind = holder.Attached() && sessionOrAttached(tx, args.SessionID).Attached()
		}
	})
	if owner == nil {
		return notSent(errors.New("nobody has paired with this bridge; the owner can run `agentgram bridge pair telegram --attach`"), 0)
	}
	return b.transmitTo(c, owner.Address, args.SessionID, transmitOptions{Text: args.Text, Bind: &mayBind})
}

type textArgs struct {
	Text string `json:"text"`
}

func (b *Bridge) messageOwnerAsSession(c call, args textArgs) (transmitResult, error) {
	if c.session.Owner == nil {
		return notSent(errors.New("this session has no owner in a chat"), 0)
	}
	return b.transmitTo(c, c.session.Owner.Address, c.session.ID, transmitOptions{Text: args.Text, Bind: new(false)})
}

type letterView struct {
	Status    string `json:"status"`
	Provider  string `json:"provider"`
	Alias     string `json:"alias"`
	Contact   string `json:"contact_ref"`
	SessionID string `json:"sessionId,omitempty"`
	Text      string `json:"text,omitempty"`
	Attempts  int    `json:"attempts"`
	Error     string `json:"error,omitempty"`
	CreatedAt string `json:"createdAt"`
}

func (b *Bridge) listOutbox(call, struct{}) ([]letterView, error) {
	views := []letterView{}
	err := b.store.View(func(tx *state.Tx) {
		list := func(table state.Table[state.Letter], status string) {
			for _, l := range table.Scan(tx, "") {
				views = append(views, letterView{status, l.To.Provider, l.To.Alias, l.To.Contact, l.SessionID, l.Message.Text, l.Failures, l.Error, iso(l.CreatedTs)})
			}
		}
		list(state.Outbox, "waiting")
		list(state.Failed, "failed")
	})
	return views, err
}
