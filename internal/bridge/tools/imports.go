package tools

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"agentgram/internal/bridge/importer"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/agentpush"
	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
)

// Imports are the tools that take settings from other programs.
type Imports struct {
	Store     *state.Store
	Providers provider.Set
}

func (i Imports) register(r registry) {
	add(r, "mcp_import", changes, i.importServer, "Register an agentpush MCP server under an alias.")
	add(r, "agentproto_import", changes, i.importAgentproto,
		"Take over the endpoints, tokens, imports, cursors and bindings in agentproto's folder.")
}

type importArgs struct {
	SourceID string `json:"sourceMcpId,omitempty" jsonschema:"A server in a client's config, such as claude-code:global:NAME"`
	Alias    string `json:"alias,omitempty"`
	provider.Server
}

type importView struct {
	ID       string     `json:"id"`
	Alias    string     `json:"alias"`
	AddedAt  string     `json:"addedAt"`
	Snapshot serverView `json:"snapshot"`
}

// serverView shows the names of a server's settings, since any value may be a secret.
type serverView struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Command string   `json:"command,omitempty"`
	Host    string   `json:"host,omitempty"`
	Env     []string `json:"env_names,omitempty"`
	Headers []string `json:"header_names,omitempty"`
}

func viewServer(name string, server provider.Server) serverView {
	view := serverView{
		Name:    name,
		Type:    "stdio",
		Command: server.Command,
		Env:     slices.Sorted(maps.Keys(server.Env)),
		Headers: slices.Sorted(maps.Keys(server.Headers)),
	}
	if address, err := url.Parse(server.URL); err == nil && server.URL != "" {
		view.Type = cmp.Or(server.Type, "http")
		view.Host = address.Host
	}
	return view
}

// importServer fails in plain text, as agentproto's tool does.
func (i Imports) importServer(c call, args importArgs) (importView, error) {
	name := cmp.Or(args.Alias, agentpush.Name)
	server := args.Server
	if args.SourceID != "" {
		var err error
		name, server, err = importer.FindServer(args.SourceID)
		if err != nil {
			return importView{}, failure{err.Error()}
		}
	}
	if err := server.Check(); err != nil {
		return importView{}, failure{err.Error()}
	}

	entry := state.Import{
		ID:      cmp.Or(args.SourceID, "manual:global:"+name),
		Alias:   cmp.Or(args.Alias, name),
		AddedAt: clock.Format(c.clock.Now().UnixMilli()),
		Server:  server,
	}
	view := importView{ID: entry.ID, Alias: entry.Alias, AddedAt: entry.AddedAt, Snapshot: viewServer(name, server)}
	return view, state.Imports.Save(i.Store, state.KeyOf(entry.Alias), entry)
}

// AgentprotoArgs are the arguments of agentproto_import.
type AgentprotoArgs struct {
	Dir string `json:"dir" jsonschema:"Usually .agentproto in the home directory"`
}

func (i Imports) importAgentproto(_ call, args AgentprotoArgs) (importer.Report, error) {
	return importer.TakeOver(i.Store, i.Providers, args.Dir)
}
