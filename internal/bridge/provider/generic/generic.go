// Package generic connects any system that can post, and perhaps receive, a signed JSON body.
package generic

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

const (
	Name            = "generic"
	signatureHeader = "X-Agentproto-Signature"
)

// Provider sends to the reply URL of the endpoint that serves an address.
type Provider struct {
	provider.Base
	accounts provider.Accounts
}

func New(accounts provider.Accounts) *Provider { return &Provider{accounts: accounts} }

// file is a file in either direction; its data is base64 in JSON.
type file struct {
	Name    string `json:"name"`
	MIME    string `json:"mime_type"`
	Caption string `json:"caption,omitempty"`
	Data    []byte `json:"data"`
	URL     string `json:"url,omitempty"`
}

func (*Provider) Traits() provider.Traits {
	return provider.Traits{Name: Name, Webhooks: true, Sends: true}
}

func (*Provider) Verify(header http.Header, body []byte, secret string, _ time.Time) error {
	return signature.MatchBody(header.Get(signatureHeader), secret, body)
}

// incoming accepts several names for a field, since it is meant to fit what a system already sends.
type incoming struct {
	Channel, Source     string
	From, Sender        string
	Contact             string `json:"contact_ref"`
	Text, Body, Message string

	ID         string
	ProviderID string `json:"provider_message_id"`
	MessageID  string `json:"message_id"`

	Thread    string
	ReplyTo   string `json:"reply_to"`
	Forwarded bool
	Files     []file
	Messages  json.RawMessage
}

func (*Provider) Parse(_ context.Context, _ string, body []byte) (provider.Inbound, error) {
	var in incoming
	if err := provider.Decode(body, &in); err != nil {
		return provider.Inbound{}, err
	}

	message := provider.Message{
		ID:        cmp.Or(in.ProviderID, in.MessageID, in.ID),
		Source:    cmp.Or(in.Channel, in.Source),
		Contact:   cmp.Or(in.From, in.Sender, in.Contact),
		Thread:    in.Thread,
		RepliesTo: in.ReplyTo,
		Raw:       body,
	}

	text := cmp.Or(in.Text, in.Body, in.Message)
	for _, f := range in.Files {
		if f.Caption != "" {
			text = strings.TrimPrefix(text+"\n"+f.Caption, "\n")
		}
	}
	if in.Forwarded {
		message.Quote(provider.Quotation{Forwarded: true, Text: text})
	} else {
		message.Write(text)
	}

	for _, f := range in.Files {
		switch {
		case len(f.Data) > 0:
			message.Files = append(message.Files, provider.File{Name: f.Name, MIME: f.MIME, Data: f.Data})
		case f.URL != "":
			message.Files = append(message.Files, provider.File{Name: f.Name, MIME: f.MIME, Link: f.URL})
		default:
			message.Note("The file %q came with no content", f.Name)
		}
	}
	message.NoteMessages(in.Messages)
	return provider.Single(message), nil
}

type outgoing struct {
	ID      string            `json:"id"`
	Alias   string            `json:"alias"`
	Source  string            `json:"source"`
	Contact string            `json:"contact_ref"`
	Thread  string            `json:"thread,omitempty"`
	Text    string            `json:"text"`
	Buttons []provider.Button `json:"buttons,omitempty"`
	Files   []file            `json:"files,omitempty"`
}

// Prepare makes one request of the whole message, however long it is.
func (p *Provider) Prepare(to provider.Address, message provider.Outgoing) ([]provider.Step, error) {
	replyURL, secret, ok := p.accounts.Callback(to)
	if !ok {
		return nil, provider.Unsupported("To send, give a generic endpoint with alias %q a reply_url.", to.Alias)
	}

	out := outgoing{
		ID:      cmp.Or(message.Key, rand.Text()),
		Alias:   to.Alias,
		Source:  to.Source,
		Contact: to.Contact,
		Thread:  to.Thread,
		Text:    message.Text,
		Buttons: message.Buttons,
	}
	for _, a := range message.Attachments {
		out.Files = append(out.Files, file{Name: a.Name, MIME: a.MIME, Caption: a.Caption, Data: a.Data})
	}

	body := provider.JSON(out)
	header := http.Header{signatureHeader: {"sha256=" + signature.Sign(secret, "", body.Data)}}
	send := func(ctx context.Context) (provider.Receipt, error) {
		response, err := provider.Request{URL: replyURL, Header: header, Body: body}.Do(ctx)
		if err != nil {
			return provider.Receipt{}, err
		}
		if response.Status >= http.StatusMultipleChoices {
			return provider.Receipt{}, response.Failure(Name)
		}
		return provider.Receipt{Refs: []string{out.ID}}, nil
	}
	return []provider.Step{send}, nil
}
