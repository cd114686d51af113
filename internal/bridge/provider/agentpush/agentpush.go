// Package agentpush reaches people through an imported agentpush MCP server.
package agentpush

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

const Name = "agentpush"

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
	Type    string `json:"type"`
	URL     string `json:"url"`
	MIME    string `json:"mimeType"`
	Caption string `json:"caption"`
}

// addMedia passes addresses on without fetching them: they are the sender's to choose.
func addMedia(message *provider.Message, all []media) {
	for _, m := range all {
		if m.Caption != "" && !strings.Contains(message.Text, m.Caption) {
			message.Text = strings.TrimPrefix(message.Text+"\n"+m.Caption, "\n")
		}
		if m.URL == "" {
			message.Note("Media of the type %q came with no address", m.Type)
			continue
		}
		file := provider.File{Name: cmp.Or(m.Type, path.Base(m.URL)), MIME: m.MIME, Link: m.URL}
		message.Files = append(message.Files, file)
	}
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
	if err := provider.Decode(body, &event); err != nil {
		return provider.Inbound{}, err
	}
	if event.Challenge != "" {
		return provider.Inbound{Challenge: event.Challenge}, nil
	}

	message := provider.Message{
		ID:      event.MessageID,
		Source:  event.Channel,
		Contact: event.From,
		Text:    event.Text,
		Raw:     body,
	}
	addMedia(&message, event.Media)
	if message.Empty() {
		message.QuoteUnknown(body, func(string) bool { return false })
	}
	return provider.Single(message), nil
}
