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

func (s *Store) Credential(name string) (provider.Credential, bool) {
	return Credentials.Load(s, KeyOf(name))
}

func (s *Store) Server(alias string) (provider.Server, bool) {
	imported, ok := Imports.Load(s, KeyOf(alias))
	return imported.Server, ok
}

func (s *Store) Callback(to provider.Address) (url, secret string, ok bool) {
	for _, e := range Endpoints.List(s, "") {
		if e.Provider == to.Provider && e.Alias == to.Alias && e.ReplyURL != "" && (e.Source == to.Source || (e.Source == "" && !ok)) {
			url, secret, ok = e.ReplyURL, e.Secret, true
		}
	}
	return url, secret, ok
}

// Redact removes every stored secret from text. It must not be called from inside Update.
func (s *Store) Redact(text string) string {
	secrets := []string{s.token}
	for _, credential := range Credentials.List(s, "") {
		secrets = append(secrets, credential.Token, credential.AppToken)
	}
	for _, endpoint := range Endpoints.List(s, "") {
		secrets = append(secrets, endpoint.Secret, endpoint.VerifyToken, endpoint.ReplyURL)
	}
	for _, imported := range Imports.List(s, "") {
		secrets = slices.AppendSeq(append(secrets, imported.Server.URL), maps.Values(imported.Server.Env))
		for _, header := range imported.Server.Headers {
			secrets = append(secrets, header[strings.LastIndex(header, " ")+1:])
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			pairs = append(pairs, secret, "[secret]", url.QueryEscape(secret), "[secret]")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
