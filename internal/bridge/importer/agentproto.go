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

// settings are agentproto's, in the bridge's own records.
type settings struct {
	endpoints []state.Endpoint
	bindings  []state.Binding
	tokens    []record[provider.Credential]
	imports   []record[state.Import]
	cursors   []record[state.Cursor]
}

// record is a value, its key in the bridge's state, and its name for a person.
type record[T any] struct {
	name  string
	key   state.Key
	value T
}

// readAgentproto reads all of agentproto's folder, and names each file that it cannot.
func readAgentproto(dir string) (settings, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return settings{}, err
	}

	var found settings
	err := errors.Join(
		found.readEndpoints(filepath.Join(dir, "inbound-endpoints.json")),
		found.readBindings(filepath.Join(dir, "transmitter-bindings.json")),
		found.readCursors(filepath.Join(dir, "agentpush-cursors.json")),
		found.readImports(filepath.Join(dir, "imported-mcps.json")),
		found.readTokens(filepath.Join(dir, "telegram-bot-creds")),
	)
	return found, err
}

func (s *settings) readEndpoints(path string) error {
	var bySlug map[string]state.Endpoint
	if err := readJSON(path, &bySlug); err != nil {
		return err
	}

	for _, slug := range slices.Sorted(maps.Keys(bySlug)) {
		endpoint := bySlug[slug]
		endpoint.Slug = slug
		endpoint.Provider = strings.ToLower(endpoint.Provider)
		s.endpoints = append(s.endpoints, endpoint)
	}
	return nil
}

func (s *settings) readBindings(path string) error {
	var byKey map[string]state.Binding
	if err := readJSON(path, &byKey); err != nil {
		return err
	}

	for _, binding := range byKey {
		if binding.SessionID == "" || binding.Contact == "" {
			return fmt.Errorf("%s has a binding without a sessionId or a contactRef", path)
		}
		s.bindings = append(s.bindings, binding)
	}

	// The latest comes first, and wins where two old bindings turn out to name one chat.
	slices.SortFunc(s.bindings, func(a, b state.Binding) int { return cmp.Compare(b.LastSeenTs, a.LastSeenTs) })
	return nil
}

func (s *settings) readCursors(path string) error {
	var byName map[string]json.Number
	if err := readJSON(path, &byName); err != nil {
		return err
	}

	for _, name := range slices.Sorted(maps.Keys(byName)) {
		alias, source, _ := strings.Cut(name, ":")
		s.cursors = append(s.cursors, record[state.Cursor]{
			name:  name,
			key:   state.Channel{Provider: agentpush.Name, Alias: alias, Source: source}.CursorKey(),
			value: state.Cursor{Position: byName[name].String()},
		})
	}
	return nil
}

func (s *settings) readImports(path string) error {
	var file struct {
		Imports []struct {
			ID, Alias, AddedAt string
			Snapshot           provider.Server
		}
	}
	if err := readJSON(path, &file); err != nil {
		return err
	}

	for _, entry := range file.Imports {
		s.imports = append(s.imports, record[state.Import]{
			name:  entry.Alias,
			key:   state.KeyOf(entry.Alias),
			value: state.Import{ID: entry.ID, Alias: entry.Alias, AddedAt: entry.AddedAt, Server: entry.Snapshot},
		})
	}
	return nil
}

func (s *settings) readTokens(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}

	for _, entry := range entries {
		alias, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if !isJSON {
			continue
		}

		var credential provider.Credential
		if err := readJSON(filepath.Join(dir, entry.Name()), &credential); err != nil {
			return err
		}
		credential.Token = strings.TrimSpace(credential.Token)
		if credential.Token != "" {
			key := state.KeyOf(telegram.CredentialName(alias))
			s.tokens = append(s.tokens, record[provider.Credential]{name: alias, key: key, value: credential})
		}
	}
	return nil
}
