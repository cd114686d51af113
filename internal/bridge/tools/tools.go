// Package tools is the bridge's MCP tools. Each file has the tools of one subject: their arguments,
// their results, and a type that holds only what they need.
package tools

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/bridge/remote"
	"agentgram/internal/protocol"
)

const (
	ownerInstructions = "Reach people in chat apps. After transmit_message, the person's reply comes back to " +
		"the session that sent it. Never ask for a token or secret in conversation: the owner stores those " +
		"from a shell, with `agentgram bridge call`."
	sessionInstructions = "Your messages may come from a person in a chat app. Use transmit_message to send " +
		"them files, or to write when they have not just written to you."
)

// Subject is a group of tools.
type Subject interface{ register(registry) }

// ForOwner returns the tools for whoever holds the bridge's token.
func ForOwner(handler Handler, subjects ...Subject) *sdk.Server {
	r := registry{server: protocol.NewServer(remote.ServerName, ownerInstructions), handler: handler}
	for _, subject := range subjects {
		subject.register(r)
	}
	return r.server
}

// ForSessions returns the tools for the sessions that the bridge starts.
func ForSessions(handler Handler, messages Messages) *sdk.Server {
	server := protocol.NewServer(remote.ServerName, sessionInstructions)
	messages.registerForSessions(registry{server: server, handler: handler, meta: remote.AlwaysLoad()})
	return server
}

// Catalog lists the owner's tools without a running bridge. No tool is called, so each subject can be empty.
func Catalog(ctx context.Context) (protocol.Catalog, error) {
	server := ForOwner(Handler{},
		Messages{}, Inbox{}, Outbox{}, Agents{}, Bindings{}, Watchers{}, Endpoints{}, Pairing{},
		Status{}, Desk{}, Credentials{}, Telegram{}, Imports{}, Projects{})

	clientEnd, serverEnd := sdk.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverEnd, nil); err != nil {
		return protocol.Catalog{}, err
	}
	connection, err := sdk.NewClient(&sdk.Implementation{Name: remote.ServerName}, nil).Connect(ctx, clientEnd, nil)
	if err != nil {
		return protocol.Catalog{}, err
	}
	defer connection.Close()

	list, err := connection.ListTools(ctx, nil)
	if err != nil {
		return protocol.Catalog{}, err
	}
	return protocol.Catalog{Instructions: ownerInstructions, Tools: list.Tools}, nil
}

// effect is what a tool does, for clients that decide by it whether to ask their user.
type effect int

const (
	reads effect = iota
	// adds covers what a session may do unasked, since its token already confines it.
	adds
	changes
	reachesOut
)

// registry is a server that tools are being added to.
type registry struct {
	server  *sdk.Server
	handler Handler
	meta    sdk.Meta
}

// add registers a tool whose arguments are the fields of Args.
func add[Args, Result any](r registry, name string, e effect, run func(call, Args) (Result, error), about string) {
	parameters := protocol.ParametersOf[Args]()
	tool := &sdk.Tool{
		Name:        name,
		Description: about,
		InputSchema: parameters.Schema(),
		Meta:        r.meta,
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint:    e == reads,
			DestructiveHint: new(e == changes),
			OpenWorldHint:   new(e == reachesOut),
		},
	}

	r.server.AddTool(tool, r.handler.wrap(func(c call, arguments []byte) (any, error) {
		args, err := parameters.Parse(arguments)
		if err != nil {
			return nil, err
		}
		return run(c, args)
	}))
}
