package tools

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/state"
)

// Telegram has the tools that set up a Telegram bot.
type Telegram struct {
	Store *state.Store
	API   *telegram.Provider
}

func (t Telegram) register(r registry) {
	add(r, "telegram_bot_token_set", changes, t.setToken, "Store a Telegram bot's token.")
	add(r, "telegram_bot_token_status", reads, t.tokenStatus, "Tell whether a Telegram bot's token is stored.")
	add(r, "telegram_bot_set_webhook", changes, t.setWebhook, "Have Telegram push a bot's messages to a public URL.")
}

func botAlias(given string) string { return cmp.Or(given, telegram.DefaultAlias) }

// BotTokenArgs are the arguments of telegram_bot_token_set.
type BotTokenArgs struct {
	Token string `json:"token"`
	Alias string `json:"alias,omitempty"`
}

// Check refuses an alias or a token of the wrong form.
func (args BotTokenArgs) Check() error {
	if url.PathEscape(args.Token) != args.Token {
		return errors.New("that is not a bot's token, which looks like 123456:ABC-xyz")
	}
	return checkName("alias", botAlias(args.Alias))
}

type botTokenResult struct {
	OK    bool   `json:"ok"`
	Alias string `json:"alias"`
	tokenView
}

func (t Telegram) setToken(_ call, args BotTokenArgs) (botTokenResult, error) {
	if err := args.Check(); err != nil {
		return botTokenResult{}, err
	}

	alias := botAlias(args.Alias)
	err := t.Store.Update(func(tx *state.Tx) error {
		key := state.KeyOf(telegram.CredentialName(alias))

		// Another bot numbers its updates differently, and the old offset would discard them.
		if old, found := state.Credentials.Get(tx, key); found && old.Token != args.Token {
			account := state.Channel{Provider: telegram.Name, Alias: alias, Source: telegram.Name}
			state.Cursors.Delete(tx, account.CursorKey())
		}
		state.Credentials.Put(tx, key, provider.Credential{Token: args.Token})
		return nil
	})
	return botTokenResult{OK: true, Alias: alias, tokenView: viewToken(args.Token)}, err
}

// BotStatusArgs are the arguments of telegram_bot_token_status.
type BotStatusArgs struct {
	Alias string `json:"alias,omitempty"`
	Check bool   `json:"check,omitempty" jsonschema:"Ask Telegram for the bot's name; fail if the token is bad"`
}

// BotStatus is its result.
type BotStatus struct {
	Alias      string `json:"alias"`
	Configured bool   `json:"configured"`
	Bot        string `json:"bot,omitempty"`
	tokenView
}

func (t Telegram) tokenStatus(c call, args BotStatusArgs) (BotStatus, error) {
	status := BotStatus{Alias: botAlias(args.Alias)}
	if credential, found := t.Store.Credential(telegram.CredentialName(status.Alias)); found {
		status.Configured = true
		status.tokenView = viewToken(credential.Token)
	}

	var err error
	if args.Check {
		status.Bot, err = t.API.Username(c, status.Alias)
	}
	return status, err
}

type webhookArgs struct {
	URL    string `json:"url"`
	Alias  string `json:"alias,omitempty"`
	Secret string `json:"secret_token,omitempty" jsonschema:"Leave it out for a URL of this bridge's own"`
}

type webhookResult struct {
	OK            bool   `json:"ok"`
	Alias         string `json:"alias"`
	URL           string `json:"url,omitempty"`
	Secret        string `json:"secret_token,omitempty"`
	Error         string `json:"error,omitempty"`
	TelegramError string `json:"telegram_error,omitempty"`
}

func (t Telegram) setWebhook(c call, args webhookArgs) (webhookResult, error) {
	alias := botAlias(args.Alias)
	secret, err := t.pointWebhook(c, alias, args)
	if err == nil {
		return webhookResult{OK: true, Alias: alias, URL: args.URL, Secret: secret}, nil
	}

	if description, fromTelegram := telegram.Description(err); fromTelegram {
		return webhookResult{}, failure{webhookResult{Alias: alias, TelegramError: description}}
	}
	return webhookResult{}, failure{webhookResult{Alias: alias, Error: err.Error()}}
}

// pointWebhook returns the webhook's secret. If the URL ends in one of our slugs, that endpoint shares it.
func (t Telegram) pointWebhook(c call, alias string, args webhookArgs) (string, error) {
	if _, found := t.Store.Credential(telegram.CredentialName(alias)); !found {
		return "", errors.New("telegram_token_not_configured")
	}
	address, err := url.Parse(args.URL)
	if err != nil || !provider.IsWebURL(args.URL) {
		return "", errors.New("url must start with https://")
	}

	slug := state.KeyOf(address.Path[strings.LastIndex(address.Path, "/")+1:])
	endpoint, _ := state.Endpoints.Load(t.Store, slug)
	if endpoint.Provider != telegram.Name {
		secret := cmp.Or(args.Secret, newSecret())
		return secret, t.API.SetWebhook(c, alias, args.URL, secret)
	}

	secret := cmp.Or(args.Secret, endpoint.Secret, newSecret())
	if err := t.API.SetWebhook(c, alias, args.URL, secret); err != nil {
		return "", err
	}

	// Commands work without a menu, so a failure here is no failure of the webhook.
	if endpoint.AutoReply {
		_ = t.API.SetMenu(c, alias, command.Menu())
	}
	return secret, state.Endpoints.Change(t.Store, slug, func(e *state.Endpoint) { e.Secret = secret })
}
