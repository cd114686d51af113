package telegram

import (
	"context"
	"errors"

	"agentgram/internal/bridge/provider"
)

// Telegram keeps the last list that it was given, so every request names the updates we want.
func wantedUpdates() []string { return []string{"message", "callback_query"} }

// identity is who a bot is to the members of a group.
type identity struct {
	ID       provider.ID `json:"id"`
	Username string      `json:"username"`
}

// identity asks Telegram once for each token.
func (p *Provider) identity(ctx context.Context, alias string) (identity, error) {
	token, err := p.token(alias)
	if err != nil {
		return identity{}, err
	}
	if known, ok := p.identities.Load(token); ok {
		return known.(identity), nil
	}

	var me identity
	if err := p.call(ctx, alias, "getMe", provider.Body{}, &me); err != nil {
		return identity{}, err
	}
	p.identities.Store(token, me)
	return me, nil
}

// Username checks a bot's token and returns its name.
func (p *Provider) Username(ctx context.Context, alias string) (string, error) {
	var me identity
	err := p.call(ctx, alias, "getMe", provider.Body{}, &me)
	return me.Username, err
}

// SetWebhook has Telegram push updates to url, over one connection so that they stay in order.
func (p *Provider) SetWebhook(ctx context.Context, alias, url, secret string) error {
	return p.call(ctx, alias, "setWebhook", provider.JSON(struct {
		URL         string   `json:"url"`
		Secret      string   `json:"secret_token"`
		Connections int      `json:"max_connections"`
		Updates     []string `json:"allowed_updates"`
	}{url, secret, 1, wantedUpdates()}), nil)
}

// HasWebhook reports whether a webhook is set, which rules out polling.
func (p *Provider) HasWebhook(ctx context.Context, alias string) (bool, error) {
	var info struct {
		URL string `json:"url"`
	}
	err := p.call(ctx, alias, "getWebhookInfo", provider.Body{}, &info)
	return info.URL != "", err
}

func (p *Provider) DeleteWebhook(ctx context.Context, alias string) error {
	return p.call(ctx, alias, "deleteWebhook", provider.JSON(struct{}{}), nil)
}

// Description returns Telegram's own words for an error, if the error came from Telegram.
func Description(err error) (string, bool) {
	if answer, ok := errors.AsType[*apiError](err); ok {
		return answer.Description, true
	}
	return "", false
}
