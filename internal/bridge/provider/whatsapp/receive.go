package whatsapp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

type webhook struct {
	Entry []struct {
		Changes []struct{ Value change }
	}
}

// change is what happened on one phone number.
type change struct {
	Metadata struct {
		PhoneNumberID provider.ID `json:"phone_number_id"`
	}
	Messages []json.RawMessage
	Statuses []status
}

type status struct {
	ID, Status string
	Number     string `json:"recipient_id"`
	User       string `json:"recipient_user_id"`
	Errors     []apiError
}

type media struct {
	ID      string `json:"id"`
	MIME    string `json:"mime_type,omitempty"`
	Caption string `json:"caption,omitempty"`
	Name    string `json:"filename,omitempty"`
}

func (*Provider) Verify(header http.Header, body []byte, secret string, _ time.Time) error {
	return signature.MatchBody(header.Get("X-Hub-Signature-256"), secret, body)
}

func (*Provider) Handshake(query url.Values, verifyToken string) (string, error) {
	err := signature.Match(query.Get("hub.verify_token"), verifyToken)
	if err != nil || query.Get("hub.mode") != "subscribe" {
		return "", errors.New("bad_verify_token")
	}
	return query.Get("hub.challenge"), nil
}

// Parse takes only what happened on the alias's own phone number. Meta sends the events of all
// an app's numbers to one URL, signed with one secret.
func (p *Provider) Parse(_ context.Context, alias string, body []byte) (provider.Inbound, error) {
	var batch webhook
	if err := provider.Decode(body, &batch); err != nil {
		return provider.Inbound{}, err
	}

	credential, _ := p.accounts.Credential(alias)
	ours := credential.PhoneNumberID

	inbound := provider.Inbound{Ignored: provider.NoText}
	for _, entry := range batch.Entry {
		for _, change := range entry.Changes {
			number := string(change.Value.Metadata.PhoneNumberID)
			if ours != "" && number != "" && number != ours {
				inbound.Ignored = provider.OtherAccount
				continue
			}
			change.Value.addTo(&inbound)
		}
	}
	return inbound, nil
}

func (c change) addTo(inbound *provider.Inbound) {
	for _, raw := range c.Messages {
		message := parseMessage(raw)
		if !message.Empty() && message.Contact != "" {
			inbound.Messages = append(inbound.Messages, message)
		}
	}

	for _, s := range c.Statuses {
		inbound.Ignored = "receipt"
		if s.Status == "failed" {
			inbound.Bounces = append(inbound.Bounces, s.bounce())
		}
	}
}

func (s status) bounce() provider.Bounce {
	reason := "WhatsApp could not deliver it"
	if len(s.Errors) > 0 {
		refusal := s.Errors[0].refusal()
		reason = strings.TrimSpace(refusal.Message + " " + refusal.Suggestion)
	}

	contact := cmp.Or(s.Number, s.User)
	return provider.Bounce{Source: contact, Contact: contact, Ref: s.ID, Reason: reason}
}
