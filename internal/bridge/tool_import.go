package bridge

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"

	"agentgram/internal/bridge/importer"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

type importArgs struct {
	SourceID string `json:"sourceMcpId,omitempty" jsonschema:"A server in a client's config, such as claude-code:global:NAME"`
	Alias    string `json:"alias,omitempty"`
	provider.Server
}

// importView shows the names of a server's settings, since any value may be a secret.
type importView struct {
	ID       string `json:"id"`
	Alias    string `json:"alias"`
	AddedAt  string `json:"addedAt"`
	Snapshot struct {
		Name    string   `json:"name"`
		Type    string   `json:"type"`
		Command string   `json:"command,omitempty"`
		Host    string   `json:"host,omitempty"`
		Env     []string `json:"env_names,omitempty"`
		Headers []string `json:"header_names,omitempty"`
	} `json:"snapshot"`
}

func checkServer(server provider.Server) error {
	if (server.URL == "") == (server.Command == "") {
		return errors.New("give either a url or a command")
	}
	if server.URL != "" && !isWebURL(server.URL) {
		return errors.New("the url must start with http:// or https://")
	}
	return nil
}

func (b *Bridge) importServer(_ call, args importArgs) (view importView, err error) {
	name, server := args.Alias, args.Server
	if args.SourceID != "" {
		name, server, err = importer.FindServer(args.SourceID)
	}
	if err = cmp.Or(err, checkServer(server)); err != nil {
		return view, failure{err.Error()}
	}
	name = cmp.Or(name, defaultProvider)
	entry := state.Import{ID: cmp.Or(args.SourceID, "manual:global:"+name), Alias: cmp.Or(args.Alias, name), AddedAt: iso(now()), Server: server}

	view.ID, view.Alias, view.AddedAt = entry.ID, entry.Alias, entry.AddedAt
	snapshot := &view.Snapshot
	snapshot.Name, snapshot.Type, snapshot.Command = name, "stdio", server.Command
	if address, _ := url.Parse(server.URL); server.URL != "" {
		snapshot.Type, snapshot.Host = cmp.Or(server.Type, "http"), address.Host
	}
	snapshot.Env, snapshot.Headers = slices.Sorted(maps.Keys(server.Env)), slices.Sorted(maps.Keys(server.Headers))
	return view, state.Imports.Save(b.store, state.KeyOf(entry.Alias), entry)
}

type takeOverArgs struct {
	Dir string `json:"dir" jsonschema:"Usually .agentproto in the home directory"`
}

func (b *Bridge) importAgentproto(_ call, args takeOverArgs) (importer.Report, error) {
	return TakeOver(b.store, args.Dir)
}

// TakeOver copies agentproto's settings from its folder, keeping whatever the bridge already has.
func TakeOver(store *state.Store, dir string) (report importer.Report, err error) {
	found, err := importer.ReadAgentproto(dir)
	if err != nil {
		return report, err
	}
	b := &Bridge{providers: providers(Config{}, store)}
	err = store.Update(func(tx *state.Tx) error {
		for _, e := range found.Endpoints {
			_, badProvider := b.provider(e.Provider, func(t provider.Traits) bool { return t.Webhooks })
			mode, badMode := parseMode(string(e.Mode), state.RouteOrSpawn)
			if e.Mode = mode; report.Takes("endpoint "+e.Slug, state.Endpoints.Has(tx, state.KeyOf(e.Slug)), cmp.Or(badProvider, badMode)) {
				state.Endpoints.Put(tx, state.KeyOf(e.Slug), e)
				report.Endpoints++
			}
		}
		report.BotTokens = adopt(tx, &report, "bot token", state.Credentials, found.Tokens)
		report.Imports = adopt(tx, &report, "import", state.Imports, found.Imports)
		report.Cursors = adopt(tx, &report, "cursor", state.Cursors, found.Cursors)
		for _, binding := range found.Bindings {
			binding.Address = b.canonical(binding.Address)
			if report.Takes("binding of "+binding.Contact, state.Bindings.Has(tx, state.AddressKey(binding.Address)), nil) {
				bind(tx, binding)
				report.Bindings++
			}
		}
		return nil
	})
	return report, err
}

func adopt[T any](tx *state.Tx, report *importer.Report, kind string, table state.Table[T], records []importer.Record[T]) (count int) {
	for _, record := range records {
		if report.Takes(kind+" "+record.Name, table.Has(tx, record.Key), nil) {
			table.Put(tx, record.Key, record.Value)
			count++
		}
	}
	return count
}
