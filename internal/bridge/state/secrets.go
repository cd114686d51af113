package state

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"agentgram/internal/bridge/provider"
)

// Shorter values, such as a "1" in a server's environment, are no secrets and would garble text.
const minSecret = 6

// Credential returns a stored token.
func (s *Store) Credential(name string) (provider.Credential, bool) {
	return Credentials.Load(s, KeyOf(name))
}

// Server returns an imported MCP server.
func (s *Store) Server(alias string) (provider.Server, bool) {
	imported, ok := Imports.Load(s, KeyOf(alias))
	return imported.Server, ok
}

// Callback prefers an endpoint for the address's own source to one for any source.
func (s *Store) Callback(to provider.Address) (replyURL, secret string, ok bool) {
	var best Endpoint
	for _, e := range Endpoints.List(s, "") {
		if e.Provider != to.Provider || e.Alias != to.Alias || e.ReplyURL == "" {
			continue
		}
		if e.Source == to.Source || (e.Source == "" && best.ReplyURL == "") {
			best = e
		}
	}
	return best.ReplyURL, best.Secret, best.ReplyURL != ""
}

// Redact removes every stored secret from text. It must not be called from inside Update.
func (s *Store) Redact(text string) string {
	secrets := []string{s.token}
	_ = s.View(func(tx *Tx) { secrets = s.secrets(tx) })
	return redact(text, secrets)
}

// RedactIn is Redact for use inside a change.
func (s *Store) RedactIn(tx *Tx, text string) string { return redact(text, s.secrets(tx)) }

func redact(text string, secrets []string) string {
	// The longest goes first, in case it holds a shorter one.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })

	var replacements []string
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			replacements = append(replacements, secret, "[secret]", url.QueryEscape(secret), "[secret]")
		}
	}
	return strings.NewReplacer(replacements...).Replace(text)
}

func (s *Store) secrets(tx *Tx) []string {
	secrets := []string{s.token}
	for _, credential := range Credentials.All(tx, "") {
		secrets = append(secrets, credential.Token, credential.AppToken)
	}
	for _, endpoint := range Endpoints.All(tx, "") {
		secrets = append(secrets, endpoint.Secret, endpoint.VerifyToken, endpoint.ReplyURL)
	}

	for _, imported := range Imports.All(tx, "") {
		secrets = append(secrets, imported.Server.URL)
		secrets = slices.AppendSeq(secrets, maps.Values(imported.Server.Env))
		for _, header := range imported.Server.Headers {
			// The secret is the last word, after any scheme such as "Bearer".
			secrets = append(secrets, header[strings.LastIndex(header, " ")+1:])
		}
	}
	return secrets
}
