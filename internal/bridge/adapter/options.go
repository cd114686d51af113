package adapter

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/agent/guard"
	"agentgram/internal/bridge/gate"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
)

// Options describe one session to an adapter. The folders exist.
type Options struct {
	// Self is the agentgram program, which agents run for their tools and hooks.
	Self  string
	Clock clock.Clock
	// InstallDir holds the releases that the bridge installs itself.
	InstallDir string

	// Dir is the session's working folder, and FilesDir holds the files that it was sent.
	Dir      string
	FilesDir string
	// HomeDir is the session's own, for the client's settings and, for a stranger, its history.
	HomeDir string
	// Folders say what the agent may read unasked.
	Folders gate.Folders
	// Env is the environment of a session that is not a stranger's.
	Env []string

	// BridgeURL and Token let the session reach the bridge's tools.
	BridgeURL string
	Token     string
	// Servers are the MCP servers that the owner gave it.
	Servers []state.Server
	// OnWire gives it the wire's tools.
	OnWire bool

	Stranger bool
	// Task is set for a session that works under the guard.
	Task *Task
	// Permit decides on a tool call.
	Permit session.Permit
}

// Task is what the guard adds to a session.
type Task struct {
	// Hooks are the guard's, as Claude Code's settings.
	Hooks json.RawMessage
	// Allowed are Claude Code's rules for what the guard confines. Without any, each call is asked.
	Allowed []string
	// Check passes once the guard's hook has run in a conversation.
	Check func(ctx context.Context, conversation string) error
}

// bridgeTools are the bridge's tools for a session. They reach only the session's own contacts.
func bridgeTools() []string { return []string{"transmit_message", "message_owner"} }

// wireReaders are the wire's tools that this session may use unasked. None publishes anything.
func (o Options) wireReaders() []string {
	if !o.OnWire {
		return nil
	}
	return []string{"spaces", "read", "thread", "source", "search", "agents"}
}

// ownTools are the bridge's tools and the wire's readers, named by a client's rule.
func (o Options) ownTools(name func(server, tool string) string) []string {
	var names []string
	for _, tool := range bridgeTools() {
		names = append(names, name(remote.ServerName, tool))
	}
	for _, tool := range o.wireReaders() {
		names = append(names, name(guard.ServerName, tool))
	}
	return names
}

// mcpServers lists a session's servers, for an agent that can or cannot use HTTP.
func (o Options) mcpServers(http bool) []acp.McpServer {
	var servers []acp.McpServer
	for _, server := range o.Servers {
		servers = append(servers, mcpServer(server.Name, server.Server))
	}

	servers = append(servers, mcpServer(remote.ServerName, o.endpoint("/mcp", http)))
	if o.OnWire {
		servers = append(servers, mcpServer(guard.ServerName, o.endpoint("/mcp/wire", http)))
	}
	return servers
}

// endpoint is one of the bridge's MCP endpoints, under the session's own token.
func (o Options) endpoint(path string, http bool) provider.Server {
	url := o.BridgeURL + path
	if http {
		return provider.Server{URL: url, Headers: map[string]string{"Authorization": "Bearer " + o.Token}}
	}
	return provider.Server{
		Command: o.Self,
		Args:    []string{"bridge", "connect"},
		Env:     map[string]string{remote.URLVariable: url, remote.TokenVariable: o.Token},
	}
}

// mcpServer puts a server in the protocol's form, in which no list may be null.
func mcpServer(name string, s provider.Server) acp.McpServer {
	if s.Command != "" {
		env := []acp.EnvVariable{}
		for _, variable := range slices.Sorted(maps.Keys(s.Env)) {
			env = append(env, acp.EnvVariable{Name: variable, Value: s.Env[variable]})
		}
		args := append([]string{}, s.Args...)
		return acp.McpServer{Stdio: &acp.McpServerStdio{Name: name, Command: s.Command, Args: args, Env: env}}
	}

	headers := []acp.HttpHeader{}
	for _, header := range slices.Sorted(maps.Keys(s.Headers)) {
		headers = append(headers, acp.HttpHeader{Name: header, Value: s.Headers[header]})
	}
	if s.Type == "sse" {
		return acp.McpServer{Sse: &acp.McpServerSseInline{Type: "sse", Name: name, Url: s.URL, Headers: headers}}
	}
	return acp.McpServer{Http: &acp.McpServerHttpInline{Type: "http", Name: name, Url: s.URL, Headers: headers}}
}
