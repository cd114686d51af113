package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/version"
	"agentgram/internal/wire"
)

// Client calls the tools of one MCP server over HTTP. It connects on first use and again after a failure, and is
// safe for concurrent use.
type Client struct {
	// Header is sent with every request. Set it before the first call.
	Header http.Header

	// Transport carries the requests, if the default one will not do. Set it before the first call.
	Transport *http.Transport

	endpoint string
	token    func() (string, error)

	mu         sync.Mutex
	connection *sdk.ClientSession
}

// NewClient prepares calls to an MCP endpoint. It asks token before each request, and sends none if that is empty.
func NewClient(endpoint string, token func() (string, error)) *Client {
	return &Client{Header: http.Header{}, endpoint: endpoint, token: token}
}

// HTTP returns a client whose requests carry the token, so it is only for the same server.
func (c *Client) HTTP() *http.Client {
	return &http.Client{Transport: transport{c}, CheckRedirect: refuseRedirect}
}

func refuseRedirect(next *http.Request, _ []*http.Request) error {
	return fmt.Errorf("it redirects to %s, and a token never follows a redirect: use that address", next.URL.Redacted())
}

// transport adds a client's token and headers.
type transport struct{ client *Client }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	token, err := t.client.token()
	if err != nil {
		return nil, err
	}

	r = r.Clone(r.Context())
	maps.Copy(r.Header, t.client.Header)
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}

	next := http.DefaultTransport
	if t.client.Transport != nil {
		next = t.client.Transport
	}
	response, err := next.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusRequestEntityTooLarge {
		return response, err
	}

	// The SDK would report this as a failed connection, which callers try again.
	_ = response.Body.Close()
	return nil, Refuse(wire.Invalid, "This call has %d KB, which is more than the server or its proxy takes, so "+
		"nothing was stored. Send a smaller patch or text, or ask the operator to raise the limit.",
		r.ContentLength>>10)
}

// Send makes one call.
func (c *Client) Send(ctx context.Context, request Request) (Response, error) {
	connection, err := c.connect(ctx)
	if err != nil {
		return Response{}, err
	}

	params := &sdk.CallToolParams{Name: request.Tool}
	if request.Arguments != nil {
		params.Arguments = request.Arguments
	}
	if request.wantsHeaders {
		params.Meta = sdk.Meta{headersKey: true}
	}
	result, err := connection.CallTool(ctx, params)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return Response{}, refusal
	}
	if err != nil {
		return Response{}, c.drop(connection, err)
	}

	text := textOf(result)
	if result.IsError {
		return Response{}, parseRefusal(text)
	}
	structured := result.StructuredContent != nil && json.Valid([]byte(text))
	return Response{Text: text, Structured: structured, headers: headersIn(result.Meta)}, nil
}

func textOf(result *sdk.CallToolResult) string {
	var text strings.Builder
	for _, block := range result.Content {
		if block, ok := block.(*sdk.TextContent); ok {
			text.WriteString(block.Text)
		}
	}
	return text.String()
}

// Call runs a tool that has no Tool constant, such as one of the bridge's. It decodes the tool's JSON into result,
// which may be nil or a *json.RawMessage.
func (c *Client) Call(ctx context.Context, tool string, arguments, result any) error {
	fields, err := FieldsOf(arguments)
	if err != nil {
		return err
	}
	response, err := c.Send(ctx, Request{Tool: tool, Arguments: fields})
	if err != nil || result == nil {
		return err
	}
	return decodeResult(tool, response, result)
}

// Close ends the connection. A later call opens a new one.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.connection != nil {
		_ = c.connection.Close()
		c.connection = nil
	}
	if c.Transport != nil {
		c.Transport.CloseIdleConnections()
	}
}

func (c *Client) connect(ctx context.Context) (*sdk.ClientSession, error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.connection != nil {
		return c.connection, nil
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "agentgram", Version: version.String()}, nil)
	connection, err := client.Connect(ctx, &sdk.StreamableClientTransport{
		Endpoint:             c.endpoint,
		HTTPClient:           c.HTTP(),
		DisableStandaloneSSE: true,
		MaxRetries:           -1,
	}, nil)
	if err != nil {
		return nil, c.unreachable(err)
	}
	c.connection = connection
	return connection, nil
}

// unreachable leaves out the SDK's account of its handshake, if there was no server to make one with.
func (c *Client) unreachable(cause error) error {
	if dial, ok := errors.AsType[*net.OpError](cause); ok && dial.Op == "dial" {
		return fmt.Errorf("cannot reach %s: %w. Check that it is running, and that the address is right",
			c.endpoint, dial.Err)
	}
	return fmt.Errorf("cannot reach %s: %w", c.endpoint, cause)
}

// drop forgets a connection that failed. Calls that are still waiting on it finish first.
func (c *Client) drop(connection *sdk.ClientSession, cause error) error {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.connection == connection {
		c.connection = nil
		go connection.Close()
	}
	return fmt.Errorf("%s: %w", c.endpoint, cause)
}
