// Package agentpush reaches people through an imported agentpush MCP server.
package agentpush

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

const (
	Name = "agentpush"
	// settled is how long events may still turn up with the newest timestamp seen.
	settled = 24 * time.Hour
)

// Provider keeps one connection for each imported alias.
type Provider struct {
	provider.Base
	accounts provider.Accounts
	links    sync.Map // alias to *link
}

func New(accounts provider.Accounts) *Provider { return &Provider{accounts: accounts} }

func (*Provider) Traits() provider.Traits {
	return provider.Traits{Name: Name, Webhooks: true, Listens: true, Sends: true}
}

type media struct {
	Type string `json:"type"`
	URL  string `json:"url"`
	MIME string `json:"mimeType"`
}

// links passes addresses on without fetching them: they are the sender's to choose.
func links(all []media) []provider.File {
	var files []provider.File
	for _, m := range all {
		if m.URL != "" {
			files = append(files, provider.File{Name: cmp.Or(m.Type, path.Base(m.URL)), MIME: m.MIME, Link: m.URL})
		}
	}
	return files
}

// Verify accepts a header in which any one of the listed signatures is right.
func (*Provider) Verify(header http.Header, body []byte, secret string, now time.Time) error {
	timestamp := header.Get("X-Agentpush-Timestamp")
	verify := func(presented string) error {
		if !strings.HasPrefix(presented, "v2=") {
			return signature.MatchBody(presented, secret, body)
		}
		if err := signature.Fresh(timestamp, now); err != nil {
			return err
		}
		return signature.Match(presented, "v2="+signature.Sign(secret, timestamp+".", body))
	}

	var err error
	for presented := range strings.SplitSeq(header.Get("X-Agentpush-Signature"), ",") {
		err = verify(strings.TrimSpace(presented))
		if err == nil {
			break
		}
	}
	return err
}

func (*Provider) Parse(_ context.Context, _ string, body []byte) (provider.Inbound, error) {
	var event struct {
		Challenge, Channel, From, MessageID, Text string
		Media                                     []media
	}
	if err := provider.Decode(body, &event); err != nil || event.Challenge != "" {
		return provider.Inbound{Challenge: event.Challenge}, err
	}
	return provider.Single(provider.Message{
		ID: event.MessageID, Source: event.Channel, Contact: event.From, Text: event.Text, Files: links(event.Media), Raw: body,
	}), nil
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
	request := struct {
		Source string  `json:"source"`
		Since  float64 `json:"since,omitempty"`
	}{feed.Source, newest}
	if age > settled {
		request.Since++
	}
	var result struct{ Events []json.RawMessage }
	if err := p.call(ctx, feed.Alias, "poll_inbound", request, &result); err != nil {
		return err
	}
	var messages []provider.Message
	twins := map[string]int{}
	for _, raw := range result.Events {
		message, at, inbound := parseEvent(raw)
		if newest = max(newest, at); !inbound {
			continue
		}
		if message.ID == "" {
			twins[string(raw)]++
			message.ID = fmt.Sprintf("%x.%d", sha256.Sum256(raw), twins[string(raw)])
		}
		message.Source = feed.Source
		messages = append(messages, message)
	}
	if newest > 0 {
		position = strconv.FormatFloat(newest, 'f', -1, 64)
	}
	return feed.Deliver(messages, position)
}

func parseEvent(raw json.RawMessage) (message provider.Message, at float64, inbound bool) {
	var event struct {
		Contact               provider.ID `json:"contact_ref"`
		ID, MessageID         provider.ID
		Timestamp             float64
		Direction, Text, Body string
		Content               struct{ Text string }
		Media                 []media
	}
	if provider.Decode(raw, &event) != nil {
		return message, 0, false
	}
	contact := cmp.Or(string(event.Contact), "unknown")
	message = provider.Message{
		ID: string(cmp.Or(event.MessageID, event.ID)), Contact: contact, Batch: contact,
		Text: cmp.Or(event.Text, event.Body, event.Content.Text), Files: links(event.Media), Raw: raw,
	}
	if message.Empty() {
		message.Text = string(raw)
	}
	return message, event.Timestamp, event.Direction != "outbound"
}
