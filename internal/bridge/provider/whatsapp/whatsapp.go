// Package whatsapp speaks Meta's WhatsApp Cloud API.
package whatsapp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
)

// DefaultAPI includes the version of the Graph API.
const DefaultAPI = "https://graph.facebook.com/v25.0"

const (
	codeTokenExpired = 190
	codeThroughput   = 130429
	codeWindowClosed = 131047
	codePairRate     = 131056

	pairInterval = 6 * time.Second
)

// Provider is WhatsApp. An alias names the credential of one business number.
type Provider struct {
	provider.Base
	api      string
	accounts provider.Accounts
}

func New(api string, accounts provider.Accounts) *Provider {
	return &Provider{api: strings.TrimRight(api, "/"), accounts: accounts}
}

func (*Provider) Traits() provider.Traits {
	return provider.Traits{Name: "whatsapp", Webhooks: true, Sends: true, Public: true, SecretFrom: "the app secret in Meta's app settings"}
}

// Canonical writes a number as digits alone. The source of a WhatsApp message is its sender.
func (*Provider) Canonical(address provider.Address) provider.Address {
	address.Contact = digits(address.Contact)
	if address.Source == "" || digits(address.Source) == address.Contact {
		address.Source = address.Contact
	}
	return address
}

func digits(contact string) string {
	if isUserID(contact) {
		return contact
	}
	return strings.NewReplacer("+", "", " ", "", "-", "", "(", "", ")", "").Replace(contact)
}

// isUserID tells the id of someone who hides their number, such as US.123, from a number.
func isUserID(contact string) bool { return strings.Trim(contact, "+0123456789 -()") != "" }

func (*Provider) Pace(provider.Address) (time.Duration, int) { return pairInterval, 10 }

type apiError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Title   string `json:"title"`
	Data    struct {
		Details string `json:"details"`
	} `json:"error_data"`
}

func (e apiError) refusal() *provider.Refusal {
	refusal := provider.Refuse("whatsapp_error %d: %s", e.Code, cmp.Or(e.Data.Details, e.Message, e.Title))
	switch e.Code {
	case codeWindowClosed:
		refusal.Blocked = "outside_24_hour_window"
		refusal.Suggestion = "WhatsApp allows free text only within 24 hours of the person's last message. Ask them to write first."
	case codeTokenExpired:
		refusal.Suggestion = "Store a new access token with credential_set."
	case codePairRate:
		refusal.RetryAfter = pairInterval
	case codeThroughput:
		refusal.RetryAfter = time.Second
	}
	return refusal
}

func (p *Provider) credential(alias string) (provider.Credential, error) {
	credential, _ := p.accounts.Credential(alias)
	if credential.PhoneNumberID == "" {
		return credential, &provider.Refusal{
			Message:    provider.ErrUnsupported.Error(),
			Suggestion: fmt.Sprintf("To send on WhatsApp, call credential_set with name %q, the access token and phone_number_id.", alias),
		}
	}
	return credential, nil
}

// post calls an edge of the alias's phone number.
func (p *Provider) post(ctx context.Context, alias, edge string, body provider.Body, result any) error {
	credential, err := p.credential(alias)
	if err != nil {
		return err
	}
	return call(ctx, provider.Request{URL: p.api + "/" + url.PathEscape(credential.PhoneNumberID) + "/" + edge, Bearer: credential.Token, Body: body}, result)
}

func call(ctx context.Context, request provider.Request, result any) error {
	response, err := request.Do(ctx)
	if err != nil {
		return err
	}
	if response.Status == http.StatusOK {
		return json.Unmarshal(response.Body, result)
	}
	var answer struct{ Error apiError }
	if json.Unmarshal(response.Body, &answer) != nil || answer.Error.Code == 0 {
		return provider.StatusError(response, fmt.Sprintf("whatsapp_http_%d: %s", response.Status, response.Excerpt()))
	}
	refusal := answer.Error.refusal()
	if response.Status >= http.StatusInternalServerError {
		return errors.New(refusal.Message)
	}
	return refusal
}

func (p *Provider) Fetch(ctx context.Context, alias string, file provider.File) (io.ReadCloser, error) {
	credential, ok := p.accounts.Credential(alias)
	if !ok {
		return nil, provider.Refuse("no credential is stored under %q", alias)
	}
	var media struct{ URL string }
	if err := call(ctx, provider.Request{URL: p.api + "/" + url.PathEscape(file.Ref), Bearer: credential.Token}, &media); err != nil {
		return nil, err
	}
	return provider.Request{URL: media.URL, Bearer: credential.Token}.Download(ctx)
}

func (p *Provider) Typing(ctx context.Context, to provider.Address, ref string) error {
	return p.post(ctx, to.Alias, "messages", provider.JSON(struct {
		Product string            `json:"messaging_product"`
		Status  string            `json:"status"`
		ID      string            `json:"message_id"`
		Typing  map[string]string `json:"typing_indicator"`
	}{"whatsapp", "read", ref, map[string]string{"type": "text"}}), &struct{}{})
}
