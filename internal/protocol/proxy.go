package protocol

import (
	"context"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/version"
	"agentgram/internal/wire"
)

// Proxy serves another server's tools, and hands every call to a Sender.
type Proxy struct {
	Name    string
	Catalog Catalog
	Sender  Sender

	// Show may change a copy of each tool and of its schema, and reports whether to serve the tool.
	// With no Show, every tool is served as it is.
	Show func(tool *sdk.Tool, schema *jsonschema.Schema) bool
}

// Run serves one client until it leaves or ctx ends.
func (p Proxy) Run(ctx context.Context, transport sdk.Transport) error {
	err := p.Server().Run(ctx, transport)
	if ctx.Err() == nil {
		return err
	}
	return nil
}

// Server returns an MCP server with the catalog's tools.
func (p Proxy) Server() *sdk.Server {
	server := NewServer(p.Name, p.Catalog.Instructions)
	for _, listed := range p.Catalog.Tools {
		schema := SchemaOf(listed)
		tool := *listed
		tool.InputSchema = schema
		tool.OutputSchema = nil // an interceptor may add to a result

		if p.Show == nil || p.Show(&tool, schema) {
			server.AddTool(&tool, p.handle)
		}
	}
	return server
}

// NewServer returns an MCP server that has tools and nothing else.
func NewServer(name, instructions string) *sdk.Server {
	return sdk.NewServer(&sdk.Implementation{Name: name, Version: version.String()}, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
}

// handle turns every error into a result, which is what a model gets to read.
func (p Proxy) handle(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	response, err := p.forward(ctx, call)
	if err == nil {
		return response.Result(), nil
	}

	refusal, ok := AsRefusal(err)
	if !ok {
		refusal = Refuse(wire.Unavailable, "%v", err)
	}
	return refusal.Result(), nil
}

func (p Proxy) forward(ctx context.Context, call *sdk.CallToolRequest) (Response, error) {
	arguments, err := ParseFields(call.Params.Arguments)
	if err != nil {
		return Response{}, err
	}

	request := Request{Tool: call.Params.Name, Arguments: arguments, Meta: call.Params.Meta}
	if client := call.ClientInfo(); client != nil {
		request.Client = client.Name
	}
	if call.Extra != nil {
		request.Header = call.Extra.Header
	}
	return p.Sender.Send(ctx, request)
}
