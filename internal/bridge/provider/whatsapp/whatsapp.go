// Package whatsapp speaks Meta's WhatsApp Cloud API.
package whatsapp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
)

const (
	Name = "whatsapp"
	// DefaultAPI includes the version of the Graph API.
	DefaultAPI = "https://graph.facebook.com/v25.0"
)

const (
	codeAppRate      = 4
	codeTokenExpired = 190
	codeAccountRate  = 80007
	codeThroughput   = 130429
	codeWindowClosed = 131047
	codePairRate     = 131056

	// pairInterval is how often one person may be written to, after a burst.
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
	return provider.Traits{
		Name:       Name,
		Webhooks:   true,
		Sends:      true,
		ChatApp:    true,
		SplitsAt:   4096,
		Public:     true,
		SecretFrom: "the app secret in Meta's app settings",
	}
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
		refusal.Suggestion = "WhatsApp allows free text only within 24 hours of the person's last message. " +
			"Ask them to write first."
	case codeTokenExpired:
		refusal.Unauthorized = true
		refusal.Suggestion = "Store a new access token with credential_set."
	case codePairRate, codeAppRate, codeAccountRate:
		refusal.RetryAfter = pairInterval
	case codeThroughput:
		refusal.RetryAfter = time.Second
	}
	return refusal
}

func (p *Provider) credential(alias string) (provider.Credential, error) {
	credential, _ := p.accounts.Credential(alias)
	if credential.PhoneNumberID == "" {
		return credential, provider.Unsupported(
			"To send on WhatsApp, call credential_set with name %q, the access token and phone_number_id.", alias)
	}
	return credential, nil
}

// post calls an edge of the alias's phone number.
func (p *Provider) post(ctx context.Context, alias, edge string, body provider.Body, result any) error {
	credential, err := p.credential(alias)
	if err != nil {
		return err
	}

	address := p.api + "/" + url.PathEscape(credential.PhoneNumberID) + "/" + edge
	return call(ctx, provider.Request{URL: address, Bearer: credential.Token, Body: body}, result)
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
	err = json.Unmarshal(response.Body, &answer)
	if err != nil || answer.Error.Code == 0 {
		return response.Failure(Name)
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
	lookup := provider.Request{URL: p.api + "/" + url.PathEscape(file.Ref), Bearer: credential.Token}
	if err := call(ctx, lookup, &media); err != nil {
		return nil, err
	}
	return provider.Request{URL: media.URL, Bearer: credential.Token}.Download(ctx)
}

type readReceipt struct {
	Product string `json:"messaging_product"`
	Status  string `json:"status"`
	ID      string `json:"message_id"`
	Typing  struct {
		Type string `json:"type"`
	} `json:"typing_indicator"`
}

// Typing also marks the message as read, since WhatsApp has one request for both.
func (p *Provider) Typing(ctx context.Context, to provider.Address, ref string) error {
	receipt := readReceipt{Product: Name, Status: "read", ID: ref}
	receipt.Typing.Type = "text"
	return p.post(ctx, to.Alias, "messages", provider.JSON(receipt), &struct{}{})
}

// Check reads the account's phone number, which takes a token that is good for it.
func (p *Provider) Check(ctx context.Context, alias string) (provider.Standing, error) {
	credential, err := p.credential(alias)
	if err != nil {
		return provider.Standing{}, err
	}

	var number struct {
		Shown string `json:"display_phone_number"`
	}
	request := provider.Request{URL: p.api + "/" + url.PathEscape(credential.PhoneNumberID), Bearer: credential.Token}
	err = call(ctx, request, &number)
	return provider.Standing{Name: number.Shown}, err
}
