package protocol

import (
	"context"
	"encoding/json"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Sender runs tools. A Client sends calls to a server, and other senders wrap one to add to what it does.
// The tool's own refusal is a *Refusal. Any other error leaves the outcome unknown.
type Sender interface {
	Send(ctx context.Context, request Request) (Response, error)
}

// SendFunc makes a Sender of a function.
type SendFunc func(ctx context.Context, request Request) (Response, error)

// Send calls f.
func (f SendFunc) Send(ctx context.Context, request Request) (Response, error) {
	return f(ctx, request)
}

// Request is one call of a tool.
type Request struct {
	Tool      string
	Arguments Fields

	// Client, Meta and Header are as a Proxy received them. They are never sent on.
	Client string // the name that the MCP client gives itself
	Meta   sdk.Meta
	Header http.Header

	wantsHeaders bool
}

// Response is a tool's result.
type Response struct {
	Text       string
	Structured bool // Text is JSON, and is the structured content too

	headers *Headers
}

// Result returns the response in the SDK's form.
func (r Response) Result() *sdk.CallToolResult {
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: r.Text}}}
	if r.Structured {
		result.StructuredContent = json.RawMessage(r.Text)
	}
	return result
}
