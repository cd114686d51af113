package provider

import (
	"context"
	"errors"
	"net/url"
)

// Accounts gives providers what they need to act for an alias.
type Accounts interface {
	Credential(name string) (Credential, bool)
	Server(alias string) (Server, bool)
	// Callback returns the reply URL and secret of the endpoint that serves an address.
	Callback(to Address) (replyURL, secret string, ok bool)
}

// Credential is a stored secret, with what some providers need beside it.
type Credential struct {
	Token         string `json:"token"`
	AppToken      string `json:"appToken,omitempty"`
	PhoneNumberID string `json:"phoneNumberId,omitempty"`
}

// Server says how to reach an MCP server, in the shape that clients' config files use.
type Server struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty" arg:"exact"`
	Env     map[string]string `json:"env,omitempty"`
}

// Check refuses a server that cannot be reached as it is described.
func (s Server) Check() error {
	if (s.URL == "") == (s.Command == "") {
		return errors.New("give either a url or a command")
	}
	if s.URL != "" && !IsWebURL(s.URL) {
		return errors.New("the url must start with http:// or https://")
	}
	return nil
}

// IsWebURL reports whether an address is a whole http or https URL.
func IsWebURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// Checker is a provider that can ask its app about an account.
type Checker interface {
	// Check fails if the app does not take the account's token.
	Check(ctx context.Context, alias string) (Standing, error)
}

// Standing is what an app says about an account.
type Standing struct {
	Name string
	// Problem keeps messages from arriving. Advice is about a setting that may.
	Problem, Advice string
}
