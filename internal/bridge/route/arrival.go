package route

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
)

// Inlet is a way in: an endpoint, a watcher, or POST /inbound.
type Inlet struct {
	state.Channel
	// Name scopes the ids of its messages.
	Name string
	// WatcherID is set for a watcher, whose channel is then read from the state. Only watchers can spawn.
	WatcherID string
	// refusable is what mayRefuse says of the request.
	refusable bool
}

// arrival is one turn's worth of messages from one sender. It embeds the first of them.
type arrival struct {
	Inlet
	provider.Message
	batch   []provider.Message
	from    provider.Address
	watcher state.Watcher
}

// batches groups the messages that make one turn, in the order of each group's first.
func batches(messages []provider.Message) [][]provider.Message {
	type key struct{ contact, batch string }
	places := map[key]int{}

	var all [][]provider.Message
	for _, m := range messages {
		place, begun := places[key{m.Contact, m.Batch}]
		if begun && m.Batch != "" {
			all[place] = append(all[place], m)
			continue
		}
		places[key{m.Contact, m.Batch}] = len(all)
		all = append(all, []provider.Message{m})
	}
	return all
}

func (a arrival) person() state.Person { return state.Person{Address: a.from, ID: a.Sender} }

func (a arrival) canSpawn() bool { return a.WatcherID != "" && a.Mode != state.Route }

// replyTo is where an answer goes, which can be a thread that the answer itself starts.
func (a arrival) replyTo() provider.Address {
	to := a.from
	if a.AutoReply {
		to.Thread = cmp.Or(to.Thread, a.Opens)
	}
	return to
}

// noteIDs records the ids of the batch, and returns the messages that were new.
func (a arrival) noteIDs(tx *state.Tx) []provider.Message {
	var fresh []provider.Message
	for _, m := range a.batch {
		if m.ID != "" {
			key := state.KeyOf(a.Name, a.from.Source, a.from.Contact, m.ID)
			if state.Seen.Has(tx, key) {
				continue
			}
			state.Seen.Put(tx, key, tx.Now())
		}
		fresh = append(fresh, m)
	}
	return fresh
}

// ownWords are the sender's, and the only ones that can be a command or a pairing code.
func (a arrival) ownWords() string {
	return a.join(func(m provider.Message) string { return m.Text })
}

// text is all that the messages say, as an agent reads it.
func (a arrival) text() string { return a.join(describedText) }

func (a arrival) join(textOf func(provider.Message) string) string {
	var texts []string
	for _, m := range a.batch {
		if text := textOf(m); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// turn marks as untrusted a turn that holds anyone's words but the sender's.
func (a arrival) turn(text string) state.Turn {
	turn := state.Turn{Text: text, From: a.replyTo(), Ref: a.Ref, AutoReply: a.AutoReply}
	turn.Aside = a.Edits != "" || (len(a.Notes) > 0 && provider.Blank(a.ownWords()))
	for _, m := range a.batch {
		turn.Files = append(turn.Files, m.Files...)
		turn.Untrusted = turn.Untrusted || len(m.Quotations) > 0
	}
	return turn
}

// fill substitutes in one pass, so that a placeholder in a message stays as it was written.
func (a arrival) fill(template string) string {
	events := make([]json.RawMessage, len(a.batch))
	for i, m := range a.batch {
		events[i] = m.Raw
	}

	placeholders := strings.NewReplacer(
		"{{source}}", a.from.Source,
		"{{contact_ref}}", a.from.Contact,
		"{{text}}", a.text(),
		"{{count}}", strconv.Itoa(len(a.batch)),
		"{{messages_json}}", string(protocol.Encode(events)),
	)
	return placeholders.Replace(cmp.Or(template, "{{text}}"))
}
