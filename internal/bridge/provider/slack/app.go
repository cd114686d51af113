package slack

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"agentgram/internal/bridge/provider"
)

// manifest describes an app with every setting that the bridge needs.
//
//go:embed manifest.json
var manifest string

// NewAppLink opens Slack's page for creating an app, with the manifest filled in.
func NewAppLink() string {
	compact := provider.JSON(json.RawMessage(manifest)).Data
	return "https://api.slack.com/apps?new_app=1&manifest_json=" +
		strings.ReplaceAll(url.QueryEscape(string(compact)), "+", "%20")
}

type identity struct {
	Name string `json:"user"`
	User string `json:"user_id"`
	Team string `json:"team_id"`
	Bot  string `json:"bot_id"`
}

func (p *Provider) identity(ctx context.Context, alias string) (identity, error) {
	credential, err := p.credential(alias)
	if err != nil {
		return identity{}, err
	}

	var me identity
	err = p.call(ctx, credential.Token, "auth.test", provider.Form(nil), &me)
	return me, err
}

// Check asks Slack whose the bot token is.
func (p *Provider) Check(ctx context.Context, alias string) (provider.Standing, error) {
	me, err := p.identity(ctx, alias)
	return provider.Standing{Name: "@" + me.Name}, err
}

// Invite checks both tokens, and returns a link to the direct messages with the bot.
func (p *Provider) Invite(ctx context.Context, alias, _ string, _ bool) (provider.Invitation, error) {
	me, err := p.identity(ctx, alias)
	if err != nil {
		return provider.Invitation{}, fmt.Errorf("check the bot token, which starts with xoxb-: %w", err)
	}
	if me.Bot == "" {
		return provider.Invitation{}, provider.Refuse("that is a person's token; a bot's starts with xoxb-")
	}
	if _, err := p.socketURL(ctx, alias); err != nil {
		return provider.Invitation{}, fmt.Errorf("check the app-level token, which starts with xapp-: %w", err)
	}

	chat := url.Values{"team": {me.Team}, "channel": {me.User}}
	return provider.Invitation{Bot: me.Name, Link: "https://slack.com/app_redirect?" + chat.Encode()}, nil
}
