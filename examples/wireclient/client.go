// Package wireclient is all that a program needs in order to call a wire's tools with the MCP SDK.
package wireclient

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Client calls one wire as one member.
type Client struct{ connection *mcp.ClientSession }

// Connect opens a connection to the wire at url.
func Connect(ctx context.Context, url, token string) (*Client, error) {
	transport := &mcp.StreamableClientTransport{
		Endpoint: url + "/mcp",
		HTTPClient: &http.Client{
			Transport: bearer(token),
			// The token must not follow a redirect to another server.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}

	connection, err := mcp.NewClient(&mcp.Implementation{Name: "example"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	return &Client{connection}, nil
}

// Call runs a tool, and decodes its JSON into result unless that is nil.
func (c *Client) Call(ctx context.Context, tool string, args, result any) error {
	answer, err := c.connection.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return err
	}

	text := answer.Content[0].(*mcp.TextContent).Text
	if answer.IsError {
		return fmt.Errorf("%s: %s", tool, text)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal([]byte(text), result)
}

// bearer sends a token with each request.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}
