// Package generic connects any system that can post, and perhaps receive, a signed JSON body.
package generic

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/signature"
)

const signatureHeader = "X-Agentproto-Signature"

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
}

func (*Provider) Traits() provider.Traits {
	return provider.Traits{Name: "generic", Webhooks: true, Sends: true}
}

func (*Provider) Verify(header http.Header, body []byte, secret string, _ time.Time) error {
	return signature.MatchBody(header.Get(signatureHeader), secret, body)
}

func (*Provider) Parse(_ context.Context, _ string, body []byte) (provider.Inbound, error) {
	var event struct {
		Channel, Source, From, Sender, Text, Body, Message, Thread, ID string

		Contact    string `json:"contact_ref"`
		ProviderID string `json:"provider_message_id"`
		MessageID  string `json:"message_id"`
		ReplyTo    string `json:"reply_to"`
		Forwarded  bool
		Files      []file
	}
	if err := provider.Decode(body, &event); err != nil {
		return provider.Inbound{}, err
	}
	message := provider.Message{
		ID:      cmp.Or(event.ProviderID, event.MessageID, event.ID),
		Source:  cmp.Or(event.Channel, event.Source),
		Contact: cmp.Or(event.From, event.Sender, event.Contact),
		Thread:  event.Thread, RepliesTo: event.ReplyTo, Raw: body,
	}
	if text := cmp.Or(event.Text, event.Body, event.Message); event.Forwarded {
		message.Quote(provider.Quotation{Forwarded: true, Text: text})
	} else {
		message.Write(text)
	}
	for _, f := range event.Files {
		if len(f.Data) > 0 {
			message.Files = append(message.Files, provider.File{Name: f.Name, MIME: f.MIME, Data: f.Data})
		}
	}
	return provider.Single(message), nil
}

func (p *Provider) Prepare(to provider.Address, message provider.Outgoing) ([]provider.Step, error) {
	url, secret, ok := p.accounts.Callback(to)
	if !ok {
		return nil, &provider.Refusal{
			Message:    provider.ErrUnsupported.Error(),
			Suggestion: fmt.Sprintf("To send, give a generic endpoint with alias %q a reply_url.", to.Alias),
		}
	}
	event := struct {
		ID      string            `json:"id"`
		Alias   string            `json:"alias"`
		Source  string            `json:"source"`
		Contact string            `json:"contact_ref"`
		Thread  string            `json:"thread,omitempty"`
		Text    string            `json:"text"`
		Buttons []provider.Button `json:"buttons,omitempty"`
		Files   []file            `json:"files,omitempty"`
	}{cmp.Or(message.Key, rand.Text()), to.Alias, to.Source, to.Contact, to.Thread, message.Text, message.Buttons, nil}
	for _, a := range message.Attachments {
		event.Files = append(event.Files, file{a.Name, a.MIME, a.Caption, a.Data})
	}
	body := provider.JSON(event)
	header := http.Header{signatureHeader: {"sha256=" + signature.Sign(secret, "", body.Data)}}
	return []provider.Step{func(ctx context.Context) (provider.Receipt, error) {
		response, err := provider.Request{URL: url, Header: header, Body: body}.Do(ctx)
		if err == nil && response.Status >= http.StatusMultipleChoices {
			err = provider.StatusError(response, fmt.Sprintf("generic_http_%d: %s", response.Status, response.Excerpt()))
		}
		return provider.Receipt{Refs: []string{event.ID}}, err
	}}, nil
}
