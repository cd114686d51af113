// Package slack speaks Slack's Web API, Events API and Socket Mode.
package slack

import (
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
	Name       = "slack"
	DefaultAPI = "https://slack.com/api"

	filesOrigin = "https://files.slack.com"
)

// Provider is Slack. An alias names the credential of one app in one workspace.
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
		Listens:    true,
		Sends:      true,
		Pairs:      true,
		Public:     true,
		ChatApp:    true,
		SplitsAt:   4000,
		KeepsSlash: true,
		Rooms:      true,
		SecretFrom: "the signing secret on the Slack app's Basic Information page",
	}
}

// PrivateChat has no source unless that is a direct channel, so that messages go to the person's inbox.
func (*Provider) PrivateChat(wroteAt provider.Address, person string) provider.Address {
	if !strings.HasPrefix(wroteAt.Source, "D") {
		wroteAt.Source = ""
	}
	wroteAt.Contact = person
	return wroteAt.Chat()
}

func (*Provider) Pace(provider.Address) (time.Duration, int) { return time.Second, 3 }

func (p *Provider) credential(alias string) (provider.Credential, error) {
	credential, ok := p.accounts.Credential(alias)
	if !ok {
		return credential, provider.Unsupported(
			"To send on Slack, call credential_set with name %q and the bot token.", alias)
	}
	return credential, nil
}

// call reads "ok" rather than the status: Slack reports most failures under 200.
func (p *Provider) call(ctx context.Context, token, method string, body provider.Body, result any) error {
	response, err := provider.Request{URL: p.api + "/" + method, Bearer: token, Body: body}.Do(ctx)
	if err != nil {
		return err
	}

	var answer struct {
		OK    bool
		Error string
	}
	err = json.Unmarshal(response.Body, &answer)
	if err != nil || response.Status != http.StatusOK {
		return response.Failure(Name)
	}
	if answer.OK {
		return json.Unmarshal(response.Body, result)
	}

	refusal := provider.Refuse("slack_error: %s", answer.Error)
	switch answer.Error {
	case "internal_error", "fatal_error", "service_unavailable":
		return errors.New(refusal.Message)
	case "invalid_auth", "not_authed", "token_expired", "token_revoked", "account_inactive":
		refusal.Unauthorized = true
		refusal.Suggestion = "Store a new bot token with credential_set."
	case "not_in_channel", "channel_not_found":
		refusal.Blocked = answer.Error
		refusal.Suggestion = "Check the channel id, and invite the app to the channel."
	}
	return refusal
}

// Fetch shows the token only to Slack: a file's address comes from the event.
func (p *Provider) Fetch(ctx context.Context, alias string, file provider.File) (io.ReadCloser, error) {
	credential, err := p.credential(alias)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(file.Ref)
	if err != nil {
		return nil, provider.Refuse("the file has no usable address")
	}

	origin := address.Scheme + "://" + address.Host
	if origin != filesOrigin && !strings.HasPrefix(p.api+"/", origin+"/") {
		return nil, provider.Refuse("the file is kept outside Slack, at %s", address.Host)
	}
	return provider.Request{URL: file.Ref, Bearer: credential.Token}.Download(ctx)
}
