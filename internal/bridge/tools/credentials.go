package tools

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"unicode"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// Credentials are the tools that store tokens.
type Credentials struct {
	Store     *state.Store
	Providers provider.Set
}

func (c Credentials) register(r registry) {
	add(r, "credential_set", changes, c.set,
		"Store a token for a Slack or WhatsApp alias, or for an MCP server's credentialRef.")
	add(r, "credential_check", reads, c.check, "Ask Telegram, Slack or WhatsApp whose an alias's stored token is.")
}

// tokenView identifies a token without giving it away.
type tokenView struct {
	Fingerprint string `json:"fingerprint,omitempty"`
	Last4       string `json:"last4,omitempty"`
}

func viewToken(token string) tokenView {
	sum := sha256.Sum256([]byte(token))
	view := tokenView{Fingerprint: hex.EncodeToString(sum[:8])}

	// Four characters would be too much of a short token.
	if len(token) >= 8 {
		view.Last4 = token[len(token)-4:]
	}
	return view
}

// CredentialArgs are the arguments of credential_set.
type CredentialArgs struct {
	Name          string `json:"name" jsonschema:"For Slack and WhatsApp, the alias"`
	Token         string `json:"token"`
	AppToken      string `json:"app_token,omitempty" jsonschema:"Slack's app-level token, for Socket Mode"`
	PhoneNumberID string `json:"phone_number_id,omitempty" jsonschema:"WhatsApp's id for the number that sends"`
}

type credentialResult struct {
	OK   bool   `json:"ok"`
	Name string `json:"name"`
	tokenView
}

func (c Credentials) set(_ call, args CredentialArgs) (credentialResult, error) {
	if err := checkName("name", args.Name); err != nil {
		return credentialResult{}, err
	}
	if strings.ContainsFunc(args.Token+args.AppToken, unicode.IsControl) {
		return credentialResult{}, errors.New("a token must be one line")
	}

	err := c.Store.Update(func(tx *state.Tx) error {
		old, _ := state.Credentials.Get(tx, state.KeyOf(args.Name))
		state.Credentials.Put(tx, state.KeyOf(args.Name), provider.Credential{
			Token:         args.Token,
			AppToken:      cmp.Or(args.AppToken, old.AppToken),
			PhoneNumberID: cmp.Or(args.PhoneNumberID, old.PhoneNumberID),
		})
		return nil
	})
	return credentialResult{OK: true, Name: args.Name, tokenView: viewToken(args.Token)}, err
}

// CheckArgs are the arguments of credential_check.
type CheckArgs struct {
	Provider string `json:"provider"`
	Alias    string `json:"alias"`
}

// CheckResult is its result.
type CheckResult struct {
	Account string `json:"account"`
}

func (c Credentials) check(call call, args CheckArgs) (CheckResult, error) {
	checker, canCheck := c.Providers[strings.ToLower(args.Provider)].(provider.Checker)
	if !canCheck {
		return CheckResult{}, provider.Unsupported("Use one of: slack, telegram, whatsapp.")
	}

	standing, err := checker.Check(call, args.Alias)
	return CheckResult{Account: standing.Name}, err
}
