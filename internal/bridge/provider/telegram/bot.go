package telegram

import (
	"context"
	"errors"
	"fmt"

	"agentgram/internal/bridge/provider"
)

// Telegram keeps the last list that it was given, so every request names the updates we want.
func wantedUpdates() []string { return []string{"message", "edited_message", "callback_query"} }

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
	type request struct {
		URL         string   `json:"url"`
		Secret      string   `json:"secret_token"`
		Connections int      `json:"max_connections"`
		Updates     []string `json:"allowed_updates"`
	}
	body := provider.JSON(request{URL: url, Secret: secret, Connections: 1, Updates: wantedUpdates()})
	return p.call(ctx, alias, "setWebhook", body, nil)
}

// SetMenu lists commands in the menu beside the text box, in every chat with the bot.
func (p *Provider) SetMenu(ctx context.Context, alias string, menu []provider.MenuItem) error {
	type request struct {
		Commands []provider.MenuItem `json:"commands"`
	}
	return p.call(ctx, alias, "setMyCommands", provider.JSON(request{Commands: menu}), nil)
}

// Invite returns a link that has Telegram send the code. A bot with a webhook cannot be polled.
func (p *Provider) Invite(ctx context.Context, alias, code string, takeOver bool) (provider.Invitation, error) {
	bot, err := p.Username(ctx, alias)
	if err != nil {
		return provider.Invitation{}, fmt.Errorf("check the bot's token: %w", err)
	}

	var webhook struct {
		URL string `json:"url"`
	}
	if err := p.call(ctx, alias, "getWebhookInfo", provider.Body{}, &webhook); err != nil {
		return provider.Invitation{}, err
	}
	if webhook.URL != "" && !takeOver {
		return provider.Invitation{}, errors.New("this bot delivers to a webhook, so it cannot be polled; " +
			"pass --delete-webhook to remove that, or use another bot")
	}
	if webhook.URL != "" {
		if err := p.call(ctx, alias, "deleteWebhook", provider.JSON(struct{}{}), nil); err != nil {
			return provider.Invitation{}, err
		}
	}

	return provider.Invitation{Bot: bot, Link: "https://t.me/" + bot + "?start=" + code}, nil
}
