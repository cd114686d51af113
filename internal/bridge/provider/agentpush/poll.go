package agentpush

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"agentgram/internal/bridge/provider"
)

// settled is how long events may still turn up with the newest timestamp seen.
const settled = 24 * time.Hour

type pollRequest struct {
	Source string  `json:"source"`
	Since  float64 `json:"since,omitempty"`
}

// event accepts several names for its id and its text, since servers differ.
type event struct {
	Contact       provider.ID `json:"contact_ref"`
	ID, MessageID provider.ID
	Timestamp     float64
	Direction     string
	Text, Body    string
	Content       struct{ Text string }
	Media         []media
}

func (p *Provider) Listen(ctx context.Context, feed provider.Feed) error {
	for {
		if err := p.poll(ctx, feed); err != nil {
			return err
		}
		if err := feed.Clock.Sleep(ctx, feed.Interval); err != nil {
			return err
		}
	}
}

// poll asks again for the newest timestamp that it has seen, since a late event can share it.
// The ids weed out the repeats.
func (p *Provider) poll(ctx context.Context, feed provider.Feed) error {
	position, age := feed.Cursor()
	newest, _ := strconv.ParseFloat(position, 64)

	// The repeats have to stop before their ids are forgotten.
	request := pollRequest{Source: feed.Source, Since: newest}
	if age > settled {
		request.Since++
	}

	var result struct{ Events []json.RawMessage }
	if err := p.call(ctx, feed.Alias, "poll_inbound", request, &result); err != nil {
		return err
	}

	var messages []provider.Message
	copies := map[string]int{}
	for _, raw := range result.Events {
		var e event
		if err := provider.Decode(raw, &e); err != nil {
			continue
		}
		newest = max(newest, e.Timestamp)
		if e.Direction == "outbound" {
			continue
		}

		// An event without an id is known by its content, and by its place among identical ones.
		message := e.message(feed.Source, raw)
		if message.ID == "" {
			copies[string(raw)]++
			message.ID = fmt.Sprintf("%x.%d", sha256.Sum256(raw), copies[string(raw)])
		}
		messages = append(messages, message)
	}

	if newest > 0 {
		position = strconv.FormatFloat(newest, 'f', -1, 64)
	}
	return feed.Deliver(messages, position)
}

// message passes on the event's JSON if it has no text or media that we know.
func (e event) message(source string, raw json.RawMessage) provider.Message {
	contact := cmp.Or(string(e.Contact), "unknown")
	message := provider.Message{
		ID:      string(cmp.Or(e.MessageID, e.ID)),
		Source:  source,
		Contact: contact,
		Batch:   contact,
		Text:    cmp.Or(e.Text, e.Body, e.Content.Text),
		Raw:     raw,
	}
	addMedia(&message, e.Media)
	if message.Empty() {
		message.Text = string(raw)
	}
	return message
}
