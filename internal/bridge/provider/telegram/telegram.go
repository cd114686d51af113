// Package telegram speaks Telegram's Bot API.
package telegram

import (
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"agentgram/internal/bridge/provider"
)

const (
	// Name is the provider's name, and the source of every Telegram address.
	Name         = "telegram"
	DefaultAlias = "default"
	DefaultAPI   = "https://api.telegram.org"
)

// Provider is Telegram, for every bot whose token is stored.
type Provider struct {
	provider.Base
	api      string
	accounts provider.Accounts
	// polling holds the tokens that are being polled, and identities what getMe said for each token.
	polling, identities sync.Map
}

func New(api string, accounts provider.Accounts) *Provider {
	return &Provider{api: strings.TrimRight(api, "/"), accounts: accounts}
}

// CredentialName is where a bot's token is stored. No name that a user picks has a slash, so
// the token cannot be handed to an agent as a credentialRef.
func CredentialName(alias string) string { return Name + "/" + alias }

func (*Provider) Traits() provider.Traits {
	return provider.Traits{
		Name:         Name,
		DefaultAlias: DefaultAlias,
		Webhooks:     true,
		Listens:      true,
		Sends:        true,
		ChatApp:      true,
		SplitsAt:     4096,
		Pairs:        true,
		Public:       true,
	}
}

func (*Provider) Canonical(address provider.Address) provider.Address {
	address.Source = Name
	return address
}

// PrivateChat has the person's own id.
func (*Provider) PrivateChat(wroteAt provider.Address, person string) provider.Address {
	wroteAt.Contact = person
	return wroteAt.Chat()
}

func (*Provider) Pace(to provider.Address) (time.Duration, int) {
	isGroup := strings.HasPrefix(to.Contact, "-")
	if isGroup {
		return 3 * time.Second, 3
	}
	return time.Second, 3
}

func (p *Provider) Typing(ctx context.Context, to provider.Address, _ string) error {
	type request struct {
		target
		Action string `json:"action"`
	}
	return p.call(ctx, to.Alias, "sendChatAction", provider.JSON(request{target: targetOf(to), Action: "typing"}), nil)
}

func (p *Provider) Acknowledge(ctx context.Context, alias, press string) error {
	type request struct {
		ID string `json:"callback_query_id"`
	}
	return p.call(ctx, alias, "answerCallbackQuery", provider.JSON(request{ID: press}), nil)
}

func (p *Provider) Fetch(ctx context.Context, alias string, file provider.File) (io.ReadCloser, error) {
	type request struct {
		ID string `json:"file_id"`
	}
	var found struct {
		Path string `json:"file_path"`
	}
	if err := p.call(ctx, alias, "getFile", provider.JSON(request{ID: file.Ref}), &found); err != nil {
		return nil, err
	}

	token, err := p.token(alias)
	if err != nil {
		return nil, err
	}
	return provider.Request{URL: p.api + "/file/bot" + token + "/" + found.Path}.Download(ctx)
}
