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
	// HearsGroups is false under privacy mode, which is on for a new bot.
	HearsGroups bool `json:"can_read_all_group_messages"`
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

type webhookInfo struct {
	URL       string `json:"url"`
	Waiting   int    `json:"pending_update_count"`
	LastError string `json:"last_error_message"`
}

func (p *Provider) webhook(ctx context.Context, alias string) (webhookInfo, error) {
	var info webhookInfo
	err := p.call(ctx, alias, "getWebhookInfo", provider.Body{}, &info)
	return info, err
}

// Check also asks whether Telegram's webhooks get through, which only Telegram can know.
func (p *Provider) Check(ctx context.Context, alias string) (provider.Standing, error) {
	var me identity
	if err := p.call(ctx, alias, "getMe", provider.Body{}, &me); err != nil {
		return provider.Standing{}, err
	}
	webhook, err := p.webhook(ctx, alias)
	if err != nil {
		return provider.Standing{}, err
	}

	standing := provider.Standing{Name: "@" + me.Username}
	// Telegram keeps the last error after it has passed.
	if webhook.Waiting > 0 && webhook.LastError != "" {
		standing.Problem = fmt.Sprintf("%d updates wait for the webhook: %s", webhook.Waiting, webhook.LastError)
	}
	if !me.HearsGroups {
		standing.Advice = "in a group it hears only replies and /command@" + me.Username +
			"; for mentions, turn off /setprivacy at @BotFather and add it to the group again"
	}
	return standing, nil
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
	if provider.NeedsToken(err) {
		return provider.Invitation{}, provider.Refuse("Telegram does not accept the bot's token. " +
			"Copy all of it from @BotFather, and pair again.")
	}
	if err != nil {
		return provider.Invitation{}, fmt.Errorf("check the bot's token: %w", err)
	}

	webhook, err := p.webhook(ctx, alias)
	if err != nil {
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
