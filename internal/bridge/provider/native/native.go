// Package native reads the bridge's own webhook body, for callers that can write any shape.
package native

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

// Provider only receives.
type Provider struct{ provider.Base }

func (Provider) Traits() provider.Traits { return provider.Traits{Name: "native", Webhooks: true} }

func (Provider) Verify(header http.Header, body []byte, secret string, _ time.Time) error {
	return signature.MatchBody(header.Get("X-Agentproto-Signature"), secret, body)
}

func (Provider) Parse(_ context.Context, _ string, body []byte) (provider.Inbound, error) {
	var event struct {
		Source   string          `json:"source"`
		Contact  string          `json:"contact_ref"`
		Text     string          `json:"text"`
		ID       string          `json:"id"`
		Messages json.RawMessage `json:"messages"`
	}
	if err := provider.Decode(body, &event); err != nil {
		return provider.Inbound{}, err
	}

	message := provider.Message{
		ID:      event.ID,
		Source:  event.Source,
		Contact: event.Contact,
		Text:    event.Text,
		Raw:     body,
	}
	message.NoteMessages(event.Messages)
	return provider.Single(message), nil
}
