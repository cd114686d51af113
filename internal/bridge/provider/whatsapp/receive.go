package whatsapp

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

type status struct {
	ID, Status string
	Number     string `json:"recipient_id"`
	User       string `json:"recipient_user_id"`
	Errors     []apiError
}

type incoming struct {
	ID, From                      string
	User                          string `json:"from_user_id"`
	Context                       struct{ ID string }
	Text                          struct{ Body string }
	Button                        struct{ Text string }
	Image, Video, Audio, Document media
	Interactive                   struct {
		Reply struct{ ID string } `json:"button_reply"`
	}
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
	if query.Get("hub.mode") != "subscribe" || signature.Match(query.Get("hub.verify_token"), verifyToken) != nil {
		return "", errors.New("bad_verify_token")
	}
	return query.Get("hub.challenge"), nil
}

func (*Provider) Parse(body []byte) (provider.Inbound, error) {
	var batch struct {
		Entry []struct {
			Changes []struct {
				Value struct {
					Messages []json.RawMessage
					Statuses []status
				}
			}
		}
	}
	if err := provider.Decode(body, &batch); err != nil {
		return provider.Inbound{}, err
	}
	inbound := provider.Inbound{Ignored: provider.NoText}
	for _, entry := range batch.Entry {
		for _, change := range entry.Changes {
			for _, raw := range change.Value.Messages {
				if message := parseMessage(raw); !message.Empty() && message.Contact != "" {
					inbound.Messages = append(inbound.Messages, message)
				}
			}
			for _, s := range change.Value.Statuses {
				inbound.Ignored = "receipt"
				if s.Status == "failed" {
					inbound.Bounces = append(inbound.Bounces, s.bounce())
				}
			}
		}
	}
	return inbound, nil
}

func parseMessage(raw json.RawMessage) provider.Message {
	var in incoming
	if provider.Decode(raw, &in) != nil {
		return provider.Message{}
	}
	contact := cmp.Or(in.From, in.User)
	message := provider.Message{
		ID: in.ID, Ref: in.ID, Source: contact, Contact: contact, Quotes: in.Context.ID,
		Text: cmp.Or(in.Text.Body, in.Button.Text), Raw: raw,
	}
	if command := in.Interactive.Reply.ID; command != "" {
		message.Text, message.Press = command, in.ID
	}
	if m := cmp.Or(in.Image, in.Video, in.Audio, in.Document); m.ID != "" {
		mime, _, _ := strings.Cut(m.MIME, ";")
		message.Text = m.Caption
		message.Files = []provider.File{{Ref: m.ID, MIME: mime, Name: cmp.Or(m.Name, strings.Replace(mime, "/", ".", 1))}}
	}
	return message
}

func (s status) bounce() provider.Bounce {
	contact, reason := cmp.Or(s.Number, s.User), "WhatsApp could not deliver it"
	if len(s.Errors) > 0 {
		refusal := s.Errors[0].refusal()
		reason = strings.TrimSpace(refusal.Message + " " + refusal.Suggestion)
	}
	return provider.Bounce{Source: contact, Contact: contact, Ref: s.ID, Reason: reason}
}
