package tools

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// AgentSettings reads how a session is to be started, so that a mistake shows now and not at its first turn.
type AgentSettings struct {
	Store    *state.Store
	Adapters adapter.Set
}

type agentOptions struct {
	Cwd         *string `json:"cwd,omitempty"`
	Label       *string `json:"label,omitempty"`
	Permissions string  `json:"permissions,omitempty" jsonschema:"What to do when the agent asks to use a tool: deny, ask (in the chat) or allow"`
}

type serverArgs struct {
	Name      string `json:"name"`
	Transport string `json:"transport,omitempty" jsonschema:"stdio, http or sse"`
	Ref       string `json:"ref,omitempty" jsonschema:"Its URL, or for stdio its command line"`
	provider.Server
	CredentialRef string `json:"credentialRef,omitempty" jsonschema:"A stored credential to send as its bearer token"`
}

// apply changes an agent by the options and servers that were given, and checks the outcome.
func (s AgentSettings) apply(agent *state.Agent, options agentOptions, servers []serverArgs) error {
	given := state.Permissions(strings.ToLower(options.Permissions))
	agent.Permissions = cmp.Or(given, agent.Permissions, state.Deny)
	if !slices.Contains([]state.Permissions{state.Deny, state.Ask, state.Allow}, agent.Permissions) {
		return fmt.Errorf("permissions is deny, ask or allow, not %q", options.Permissions)
	}

	if agent.Adapter != "" {
		if _, err := s.Adapters.Find(agent.Adapter); err != nil {
			return err
		}
	}

	setIfGiven(&agent.Label, options.Label)
	setIfGiven(&agent.Cwd, options.Cwd)
	if agent.Cwd != "" {
		agent.Cwd, _ = filepath.Abs(agent.Cwd)
		if info, err := os.Stat(agent.Cwd); err != nil || !info.IsDir() {
			return fmt.Errorf("cwd %s is not a directory", agent.Cwd)
		}
	}

	if servers != nil {
		agent.Servers = nil
	}
	for _, args := range servers {
		server := args.server()
		if err := s.checkServer(server); err != nil {
			return fmt.Errorf("MCP server %q: %w", args.Name, err)
		}
		agent.Servers = append(agent.Servers, server)
	}
	return nil
}

// server takes both ways of describing one: agentproto's transport and ref, and a client's own fields.
func (args serverArgs) server() state.Server {
	server := state.Server{Server: args.Server, Name: args.Name, CredentialRef: args.CredentialRef}
	server.Type = cmp.Or(args.Transport, args.Type)

	words := strings.Fields(args.Ref)
	switch {
	case provider.IsWebURL(args.Ref) || server.Type == "http" || server.Type == "sse":
		server.URL = cmp.Or(server.URL, args.Ref)
	case len(words) > 0:
		server.Command = words[0]
		server.Args = append(words[1:], server.Args...)
	}
	return server
}

func (s AgentSettings) checkServer(server state.Server) error {
	if server.CredentialRef == "" {
		return server.Check()
	}

	// A bot's token is stored under a name that is not valid, so that no agent is handed it.
	_, stored := s.Store.Credential(server.CredentialRef)
	if !stored || !isValidName(server.CredentialRef) {
		return launch.MissingCredential(server.CredentialRef)
	}
	if server.URL == "" {
		return errors.New("a credentialRef becomes a header, so it needs a URL")
	}
	return server.Check()
}
