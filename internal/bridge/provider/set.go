package provider

import (
	"maps"
	"slices"
	"strings"
)

// Set holds the bridge's providers by name.
type Set map[string]Provider

// NewSet files each provider under its own name.
func NewSet(providers ...Provider) Set {
	set := Set{}
	for _, p := range providers {
		set[p.Traits().Name] = p
	}
	return set
}

// Ability is something that only some providers can do.
type Ability func(Traits) bool

// These are the abilities to ask Find for.
func Exists(Traits) bool          { return true }
func Sends(t Traits) bool         { return t.Sends }
func Listens(t Traits) bool       { return t.Listens }
func TakesWebhooks(t Traits) bool { return t.Webhooks }
func Pairs(t Traits) bool         { return t.Pairs }

// Find returns the provider with this name, if it has the ability. Its refusal lists those that do.
func (s Set) Find(name string, able Ability) (Provider, error) {
	if p, ok := s[strings.ToLower(name)]; ok && able(p.Traits()) {
		return p, nil
	}

	var choices []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if able(s[name].Traits()) {
			choices = append(choices, name)
		}
	}
	return nil, Unsupported("Use one of: %s.", strings.Join(choices, ", "))
}

// Canonical writes an address as its provider's inbound messages do, if it names a provider.
func (s Set) Canonical(address Address) Address {
	if p, ok := s[address.Provider]; ok {
		return p.Canonical(address)
	}
	return address
}

// Close ends the providers' connections.
func (s Set) Close() {
	for _, p := range s {
		p.Close()
	}
}
