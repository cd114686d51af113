package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
)

// answer is the body of every response. With "ok": false, it is also the error.
type answer struct {
	OK          bool            `json:"ok"`
	Result      json.RawMessage `json:"result"`
	Code        int             `json:"error_code"`
	Description string          `json:"description"`
	Parameters  struct {
		RetryAfter int         `json:"retry_after"`
		MigrateTo  provider.ID `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (a *answer) Error() string { return "telegram_error: " + a.Description }

// Unwrap gives the error its meaning for whoever decides on a retry.
func (a *answer) Unwrap() error {
	refusal := &provider.Refusal{Message: a.Error()}
	switch {
	case a.Code >= http.StatusInternalServerError:
		return nil
	case a.Code == http.StatusTooManyRequests:
		refusal.RetryAfter = time.Duration(max(1, a.Parameters.RetryAfter)) * time.Second
	case a.Code == http.StatusUnauthorized:
		refusal.Unauthorized = true
		refusal.Suggestion = "Store the bot's new token with telegram_bot_token_set."
	case a.Code == http.StatusForbidden:
		refusal.Blocked = a.Description
		refusal.Suggestion = "The person has to open the bot and press Start, or add it to the group again."
	}
	return refusal
}

// isMarkupError reports whether Telegram could not read a text's styling. It says "can't parse
// entities" of a message, and "Can't parse InputMedia" of an album.
func (a *answer) isMarkupError() bool {
	return strings.Contains(strings.ToLower(a.Description), "can't parse")
}

// Description returns Telegram's own words for an error, if the error came from Telegram.
func Description(err error) (string, bool) {
	if refused, ok := errors.AsType[*answer](err); ok {
		return refused.Description, true
	}
	return "", false
}

func (p *Provider) token(alias string) (string, error) {
	credential, ok := p.accounts.Credential(CredentialName(alias))
	if !ok {
		return "", provider.Refuse("telegram_token_not_found_for_alias_%s", alias)
	}
	return credential.Token, nil
}

// call runs a method as the alias's bot, and decodes its result unless that is nil.
func (p *Provider) call(ctx context.Context, alias, method string, body provider.Body, result any) error {
	token, err := p.token(alias)
	if err != nil {
		return err
	}
	response, err := provider.Request{URL: p.api + "/bot" + token + "/" + method, Body: body}.Do(ctx)
	if err != nil {
		return err
	}

	var got answer
	err = json.Unmarshal(response.Body, &got)
	switch {
	case err != nil, !got.OK && got.Description == "":
		// Something between us and Telegram has answered.
		return response.Failure(Name)
	case !got.OK:
		return &got
	case result == nil:
		return nil
	}
	return json.Unmarshal(got.Result, result)
}
