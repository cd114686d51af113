package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/agentpush"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/state"
)

// Settings are agentproto's, in the bridge's own records.
type Settings struct {
	Endpoints []state.Endpoint
	Bindings  []state.Binding
	Tokens    []Record[provider.Credential]
	Imports   []Record[state.Import]
	Cursors   []Record[state.Cursor]
}

// Record is a value, its key in the bridge's state, and its name for a person.
type Record[T any] struct {
	Name  string
	Key   state.Key
	Value T
}

// Report counts what was taken over, and names what was not.
type Report struct {
	Endpoints int      `json:"endpoints"`
	BotTokens int      `json:"bot_tokens"`
	Imports   int      `json:"imports"`
	Cursors   int      `json:"cursors"`
	Bindings  int      `json:"bindings"`
	Skipped   []string `json:"skipped,omitempty"`
}

// Takes reports whether a record is to be taken over, and otherwise notes why not.
func (r *Report) Takes(name string, present bool, problem error) bool {
	if present {
		problem = errors.New("the bridge already has it")
	}
	if problem != nil {
		r.Skipped = append(r.Skipped, fmt.Sprintf("%s: %v", name, problem))
	}
	return problem == nil
}

// ReadAgentproto reads all of agentproto's folder, or fails at the first file that it cannot.
func ReadAgentproto(dir string) (found Settings, err error) {
	if _, err := os.ReadDir(dir); err != nil {
		return found, err
	}
	var endpoints map[string]state.Endpoint
	var bindings map[string]state.Binding
	var cursors map[string]json.Number
	var servers struct {
		Imports []struct {
			ID, Alias, AddedAt string
			Snapshot           provider.Server
		}
	}
	err = errors.Join(
		readJSON(filepath.Join(dir, "inbound-endpoints.json"), &endpoints),
		readJSON(filepath.Join(dir, "transmitter-bindings.json"), &bindings),
		readJSON(filepath.Join(dir, "agentpush-cursors.json"), &cursors),
		readJSON(filepath.Join(dir, "imported-mcps.json"), &servers),
	)
	if err != nil {
		return found, err
	}
	for _, slug := range slices.Sorted(maps.Keys(endpoints)) {
		endpoint := endpoints[slug]
		endpoint.Slug, endpoint.Provider = slug, strings.ToLower(endpoint.Provider)
		found.Endpoints = append(found.Endpoints, endpoint)
	}
	// The latest comes first, and wins where two old bindings turn out to name one chat.
	found.Bindings = slices.SortedFunc(maps.Values(bindings), func(a, b state.Binding) int { return cmp.Compare(b.LastSeenTs, a.LastSeenTs) })
	if slices.ContainsFunc(found.Bindings, func(b state.Binding) bool { return b.SessionID == "" || b.Contact == "" }) {
		return found, fmt.Errorf("%s has a binding without a sessionId or a contactRef", filepath.Join(dir, "transmitter-bindings.json"))
	}
	for _, name := range slices.Sorted(maps.Keys(cursors)) {
		alias, source, _ := strings.Cut(name, ":")
		found.Cursors = append(found.Cursors, Record[state.Cursor]{name, state.KeyOf(agentpush.Name, alias, source), state.Cursor{Position: cursors[name].String()}})
	}
	for _, s := range servers.Imports {
		found.Imports = append(found.Imports, Record[state.Import]{s.Alias, state.KeyOf(s.Alias), state.Import{ID: s.ID, Alias: s.Alias, AddedAt: s.AddedAt, Server: s.Snapshot}})
	}
	found.Tokens, err = readTokens(filepath.Join(dir, "telegram-bot-creds"))
	return found, err
}

func readTokens(dir string) (tokens []Record[provider.Credential], err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		alias, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok {
			continue
		}
		var credential provider.Credential
		err = errors.Join(err, readJSON(filepath.Join(dir, entry.Name()), &credential))
		if credential.Token = strings.TrimSpace(credential.Token); credential.Token != "" {
			tokens = append(tokens, Record[provider.Credential]{alias, state.KeyOf(telegram.CredentialName(alias)), credential})
		}
	}
	return tokens, err
}
