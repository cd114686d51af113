// Package telegram speaks Telegram's Bot API.
package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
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
		Pairs:        true,
		Public:       true,
	}
}

func (*Provider) Canonical(address provider.Address) provider.Address {
	address.Source = Name
	return address
}

func (*Provider) Pace(to provider.Address) (time.Duration, int) {
	if group := strings.HasPrefix(to.Contact, "-"); group {
		return 3 * time.Second, 3
	}
	return time.Second, 3
}

// apiError is an answer with "ok": false.
type apiError struct {
	OK          bool            `json:"ok"`
	Result      json.RawMessage `json:"result"`
	Code        int             `json:"error_code"`
	Description string          `json:"description"`
	Parameters  struct {
		RetryAfter int         `json:"retry_after"`
		MigrateTo  provider.ID `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (e *apiError) Error() string { return "telegram_error: " + e.Description }

// Unwrap gives the error its meaning for whoever decides on a retry.
func (e *apiError) Unwrap() error {
	refusal := &provider.Refusal{Message: e.Error()}
	switch {
	case e.Code >= http.StatusInternalServerError:
		return nil
	case e.Code == http.StatusTooManyRequests:
		refusal.RetryAfter = time.Duration(max(1, e.Parameters.RetryAfter)) * time.Second
	case e.Code == http.StatusForbidden:
		refusal.Blocked, refusal.Suggestion = e.Description, "The person has to open the bot and press Start, or add it to the group again."
	}
	return refusal
}

func (p *Provider) token(alias string) (string, error) {
	credential, ok := p.accounts.Credential(CredentialName(alias))
	if !ok {
		return "", provider.Refuse("telegram_token_not_found_for_alias_%s", alias)
	}
	return credential.Token, nil
}

func (p *Provider) call(ctx context.Context, alias, method string, body provider.Body, result any) error {
	token, err := p.token(alias)
	if err != nil {
		return err
	}
	response, err := provider.Request{URL: p.api + "/bot" + token + "/" + method, Body: body}.Do(ctx)
	if err != nil {
		return err
	}
	var answer apiError
	if json.Unmarshal(response.Body, &answer) != nil || (!answer.OK && answer.Description == "") {
		return provider.StatusError(response, fmt.Sprintf("telegram_http_%d: %s", response.Status, response.Excerpt()))
	}
	if !answer.OK {
		return &answer
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(answer.Result, result)
}

func (p *Provider) Typing(ctx context.Context, to provider.Address, _ string) error {
	return p.call(ctx, to.Alias, "sendChatAction", provider.JSON(struct {
		target
		Action string `json:"action"`
	}{targetOf(to), "typing"}), nil)
}

func (p *Provider) Acknowledge(ctx context.Context, alias, press string) error {
	return p.call(ctx, alias, "answerCallbackQuery", provider.JSON(map[string]string{"callback_query_id": press}), nil)
}

func (p *Provider) Fetch(ctx context.Context, alias string, file provider.File) (io.ReadCloser, error) {
	var found struct {
		Path string `json:"file_path"`
	}
	if err := p.call(ctx, alias, "getFile", provider.JSON(map[string]string{"file_id": file.Ref}), &found); err != nil {
		return nil, err
	}
	token, err := p.token(alias)
	if err != nil {
		return nil, err
	}
	return provider.Request{URL: p.api + "/file/bot" + token + "/" + found.Path}.Download(ctx)
}
