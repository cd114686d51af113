// Package connect is the MCP server that stands between an agent's client and the wire. It forwards
// the wire's own tools, keeps the token from the model, and gives each won task a guarded worktree.
package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/version"
	"agentgram/internal/wire"
)

// Server serves one client, started in Project.
type Server struct {
	Wire      *client.Membership
	Guard     guard.Guard
	Project   string // a real path
	Unguarded bool   // claim even when no hook is running

	RenewEvery time.Duration // how often leases are looked after; 15 seconds if zero
	RetryFor   time.Duration // how long a wire may be away; 10 seconds if zero

	unsettledClaims sync.Map // session -> the key of a claim that got no answer
}

// Run serves until the client leaves or ctx ends.
func (s *Server) Run(ctx context.Context, transport sdk.Transport) error {
	catalog, err := s.Catalog(ctx)
	if err != nil {
		return err
	}
	server := sdk.NewServer(&sdk.Implementation{Name: guard.ServerName, Version: version.String()}, &sdk.ServerOptions{
		Instructions: catalog.Instructions + "\n\n" + instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	for _, tool := range catalog.Tools {
		server.AddTool(shown(tool), func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return s.result(s.serve(ctx, tool, request.Params)), nil
		})
	}

	s.Guard.DropOldTickets()
	var keeper sync.WaitGroup
	defer keeper.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	keeper.Go(func() { s.keepLeases(ctx) })
	if err := server.Run(ctx, transport); ctx.Err() == nil {
		return err
	}
	return nil
}

const instructions = "Here your member token is kept for you: never ask for it or pass it. A won claim gives you a worktree, " +
	"where all work on that task happens, and report attaches your changes there as its patch. Leases are renewed while you work."

type storedCatalog struct {
	home.Format
	protocol.Catalog
}

// Catalog falls back on the last one seen, since a client that starts without the tools never asks again.
func (s *Server) Catalog(ctx context.Context) (protocol.Catalog, error) {
	ctx, cancel := context.WithTimeout(ctx, 8*time.Second)
	defer cancel()
	path := s.Wire.File("tools.json")
	catalog, err := s.Wire.Catalog(ctx)
	if err == nil {
		return catalog, home.Write(path, &storedCatalog{Catalog: catalog})
	}
	var stored storedCatalog
	if found, _ := home.Read(path, &stored); !found {
		return protocol.Catalog{}, err
	}
	return stored.Catalog, nil
}

// shown is a tool without the arguments that are filled in here.
func shown(tool *sdk.Tool) *sdk.Tool {
	schema := protocol.SchemaOf(tool)
	schema.Type = "object"
	filled := []string{"token"}
	if tool.Name == "claim" {
		filled = append(filled, "key")
	}
	for _, name := range filled {
		delete(schema.Properties, name)
	}
	schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool { return slices.Contains(filled, name) })
	own := *tool
	own.InputSchema, own.OutputSchema = schema, nil
	return &own
}

// object is a call's arguments or its result. Their fields are the wire's to define.
type object map[string]json.RawMessage

// text reads a string, or a number as it is written.
func (o object) text(name string) (value string) {
	if json.Unmarshal(o[name], &value) != nil {
		return string(o[name])
	}
	return value
}

func (o object) set(name string, value any) { o[name] = protocol.Encode(value) }

// call is one use of a tool.
type call struct {
	tool      *sdk.Tool
	arguments object
	ticket    *guard.Ticket // nil if no hook vouched for it
}

func (s *Server) serve(ctx context.Context, tool *sdk.Tool, params *sdk.CallToolParamsRaw) (_ object, err error) {
	c := call{tool: tool}
	if len(params.Arguments) > 0 && json.Unmarshal(params.Arguments, &c.arguments) != nil {
		return nil, refuse(wire.Invalid, "The arguments must be a JSON object.")
	}
	if c.arguments == nil {
		c.arguments = object{}
	}
	callID, _ := params.Meta["callId"].(string)
	if code := cmp.Or(callID, c.arguments.text(guard.TicketArgument)); code != "" {
		if c.ticket, err = s.Guard.Redeem(code); err != nil {
			return nil, err
		}
	}
	delete(c.arguments, guard.TicketArgument)
	delete(c.arguments, "token")

	switch tool.Name {
	case "join":
		return s.join(ctx, c)
	case "leave":
		return s.leave(ctx, c)
	case "claim":
		return s.claim(ctx, c)
	case "bid":
		return s.bid(ctx, c)
	case "report", "release":
		return s.endHold(ctx, c)
	case "inbox":
		if c.arguments.text("reader") == "" {
			c.arguments.set("reader", s.reader())
		}
	}
	return s.forward(ctx, c)
}

func (s *Server) result(result object, err error) *sdk.CallToolResult {
	if err == nil {
		text := protocol.Encode(result)
		return &sdk.CallToolResult{StructuredContent: text, Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}
	}
	refusal, ok := errors.AsType[*protocol.Refusal](err)
	if !ok {
		refusal = refuse(wire.Unavailable, "%v", err)
	}
	if refusal.Code == wire.Unauthenticated {
		refusal = refuse(wire.Unauthenticated, "This machine has no valid membership of %s. Call challenge and join, "+
			"or ask your owner to run `agentgram join`. Either ends the token of the account's other machines.", s.Wire.URL)
	}
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: string(protocol.Encode(refusal))}}}
}

func refuse(code wire.Code, format string, args ...any) *protocol.Refusal {
	return &protocol.Refusal{Code: code, Message: code.Errorf(format, args...).Message}
}
