package state

import (
	"cmp"
	"slices"
	"strings"

	"agentgram/internal/bridge/provider"
)

// Mode says what may happen to an inbound message.
type Mode string

const (
	Spawn        Mode = "spawn"
	Route        Mode = "route"
	RouteOrSpawn Mode = "route-or-spawn"
)

// ParseMode reads a mode, or takes the fallback for none.
func ParseMode(name string, fallback Mode) (Mode, error) {
	mode := cmp.Or(Mode(strings.ToLower(name)), fallback)
	if !slices.Contains([]Mode{Spawn, Route, RouteOrSpawn}, mode) {
		return "", &provider.Refusal{Message: "invalid_mode", Suggestion: "Use spawn, route or route-or-spawn."}
	}
	return mode, nil
}

// Channel is what endpoints and watchers share: an account, and how its messages are routed.
type Channel struct {
	Provider  string   `json:"provider"`
	Alias     string   `json:"alias"`
	Source    string   `json:"source,omitempty"`
	Mode      Mode     `json:"mode"`
	Allow     []string `json:"allow,omitempty"`
	AutoReply bool     `json:"autoReply,omitempty"`
}

// Address names a contact of the channel's account.
func (c Channel) Address(contact string) provider.Address {
	return provider.Address{Provider: c.Provider, Alias: c.Alias, Source: c.Source, Contact: contact}
}

// CursorKey identifies an account and source, of which there is one watcher and one cursor.
func (c Channel) CursorKey() Key { return KeyOf(c.Provider, c.Alias, c.Source) }

// Endpoint is a URL for a provider's webhooks.
type Endpoint struct {
	Channel
	Slug        string `json:"slug"`
	Enabled     bool   `json:"enabled"`
	Secret      string `json:"secret,omitempty"`
	VerifyToken string `json:"verifyToken,omitempty"`
	ReplyURL    string `json:"replyUrl,omitempty"`
	CreatedTs   int64  `json:"createdTs"`
	LastSeenTs  int64  `json:"lastSeenTs,omitempty"`
}
