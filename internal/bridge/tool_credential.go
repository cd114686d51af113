package bridge

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"strings"
	"unicode"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/state"
)

// tokenView identifies a token without giving it away.
type tokenView struct {
	Fingerprint string `json:"fingerprint,omitempty"`
	Last4       string `json:"last4,omitempty"`
}

func viewToken(token string) tokenView {
	const shown, shortestShown = 4, 8
	sum := sha256.Sum256([]byte(token))
	view := tokenView{Fingerprint: hex.EncodeToString(sum[:8])}
	if len(token) >= shortestShown {
		view.Last4 = token[len(token)-shown:]
	}
	return view
}

type credentialArgs struct {
	Name          string `json:"name" jsonschema:"For Slack and WhatsApp, the alias"`
	Token         string `json:"token"`
	AppToken      string `json:"app_token,omitempty" jsonschema:"Slack's app-level token, for Socket Mode"`
	PhoneNumberID string `json:"phone_number_id,omitempty" jsonschema:"WhatsApp's id for the number that sends"`
}

type credentialResult struct {
	okResult
	Name string `json:"name"`
	tokenView
}

func (b *Bridge) setCredential(_ call, args credentialArgs) (result credentialResult, err error) {
	if err := checkName("name", args.Name); err != nil {
		return result, err
	}
	if strings.ContainsFunc(args.Token+args.AppToken, unicode.IsControl) {
		return result, errors.New("a token must be one line")
	}
	return credentialResult{okResult{true}, args.Name, viewToken(args.Token)}, b.store.Update(func(tx *state.Tx) error {
		old, _ := state.Credentials.Get(tx, state.KeyOf(args.Name))
		state.Credentials.Put(tx, state.KeyOf(args.Name), provider.Credential{
			Token: args.Token, AppToken: cmp.Or(args.AppToken, old.AppToken), PhoneNumberID: cmp.Or(args.PhoneNumberID, old.PhoneNumberID),
		})
		return nil
	})
}

type botArgs struct {
	Alias string `json:"alias,omitempty"`
}

func (a botArgs) alias() string { return cmp.Or(a.Alias, telegram.DefaultAlias) }

func (a botArgs) channel() state.Channel {
	return state.Channel{Provider: telegram.Name, Alias: a.alias(), Source: telegram.Name}
}

type botTokenArgs struct {
	Token string `json:"token"`
	botArgs
}

type botTokenResult struct {
	okResult
	Alias string `json:"alias"`
	tokenView
}

func (b *Bridge) setBotToken(_ call, args botTokenArgs) (result botTokenResult, err error) {
	if err := checkName("alias", args.alias()); err != nil {
		return result, err
	}
	if url.PathEscape(args.Token) != args.Token {
		return result, errors.New("that is not a bot's token, which looks like 123456:ABC-xyz")
	}
	return botTokenResult{okResult{true}, args.alias(), viewToken(args.Token)}, b.store.Update(func(tx *state.Tx) error {
		key := state.KeyOf(telegram.CredentialName(args.alias()))
		// Another bot numbers its updates differently, and the old offset would discard them.
		if old, ok := state.Credentials.Get(tx, key); ok && old.Token != args.Token {
			state.Cursors.Delete(tx, cursorKey(args.channel()))
		}
		state.Credentials.Put(tx, key, provider.Credential{Token: args.Token})
		return nil
	})
}

type botStatus struct {
	Alias      string `json:"alias"`
	Configured bool   `json:"configured"`
	Bot        string `json:"bot,omitempty"`
	tokenView
}

type botStatusArgs struct {
	botArgs
	Check bool `json:"check,omitempty" jsonschema:"Also ask Telegram for the bot's name, and fail if it refuses the token"`
}

func (b *Bridge) botTokenStatus(c call, args botStatusArgs) (status botStatus, err error) {
	status.Alias = args.alias()
	if credential, ok := b.store.Credential(telegram.CredentialName(status.Alias)); ok {
		status.Configured, status.tokenView = true, viewToken(credential.Token)
	}
	if args.Check {
		status.Bot, err = b.telegram.Username(c, status.Alias)
	}
	return status, err
}

type webhookArgs struct {
	URL string `json:"url"`
	botArgs
	Secret string `json:"secret_token,omitempty" jsonschema:"Leave it out for a URL that ends in one of this bridge's slugs"`
}

type webhookResult struct {
	OK            bool   `json:"ok"`
	Alias         string `json:"alias"`
	URL           string `json:"url,omitempty"`
	Secret        string `json:"secret_token,omitempty"`
	Error         string `json:"error,omitempty"`
	TelegramError string `json:"telegram_error,omitempty"`
}

func (b *Bridge) setBotWebhook(c call, args webhookArgs) (webhookResult, error) {
	failed := func(err error) (webhookResult, error) {
		result := webhookResult{Alias: args.alias()}
		if description, ok := telegram.Description(err); ok {
			result.TelegramError = description
		} else {
			result.Error = err.Error()
		}
		return result, failure{result}
	}
	if _, ok := b.store.Credential(telegram.CredentialName(args.alias())); !ok {
		return failed(errors.New("telegram_token_not_configured"))
	}
	address, err := url.Parse(args.URL)
	if err != nil || !isWebURL(args.URL) {
		return failed(errors.New("url must start with https://"))
	}
	slug := state.KeyOf(address.Path[strings.LastIndex(address.Path, "/")+1:])
	endpoint, _ := state.Endpoints.Load(b.store, slug)
	ours := endpoint.Provider == telegram.Name
	if !ours {
		endpoint.Secret = ""
	}
	secret := cmp.Or(args.Secret, endpoint.Secret, newSecret())
	err = b.telegram.SetWebhook(c, args.alias(), args.URL, secret)
	if err == nil && ours {
		err = state.Endpoints.Change(b.store, slug, func(e *state.Endpoint) { e.Secret = secret })
	}
	if err != nil {
		return failed(err)
	}
	return webhookResult{OK: true, Alias: args.alias(), URL: args.URL, Secret: secret}, nil
}
