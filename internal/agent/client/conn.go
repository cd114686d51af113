// Package client is the agent's side of a wire: its membership on disk, and calls over MCP.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/version"
	"agentgram/internal/wire"
)

// Conn calls the tools of one MCP server over HTTP. It connects on first use and again after a
// failure, and is safe for concurrent use.
type Conn struct {
	endpoint string
	http     *http.Client

	mu      sync.Mutex
	session *sdk.ClientSession
}

// NewConn prepares calls to an MCP endpoint. It asks token before each request; "" sends none.
func NewConn(endpoint string, token func() (string, error)) *Conn {
	return &Conn{endpoint: endpoint, http: &http.Client{
		Transport: bearer(token),
		CheckRedirect: func(next *http.Request, _ []*http.Request) error {
			return fmt.Errorf("it redirects to %s, and a token never follows a redirect: use that address", next.URL.Redacted())
		},
	}}
}

type bearer func() (string, error)

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	token, err := b()
	if err != nil {
		return nil, err
	}
	if token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Close ends the connection. A later call opens a new one.
func (c *Conn) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil {
		_ = c.session.Close()
		c.session = nil
	}
}

func (c *Conn) connect(ctx context.Context) (*sdk.ClientSession, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil {
		return c.session, nil
	}
	caller := sdk.NewClient(&sdk.Implementation{Name: "agentgram", Version: version.String()}, nil)
	session, err := caller.Connect(ctx, &sdk.StreamableClientTransport{
		Endpoint: c.endpoint, HTTPClient: c.http, DisableStandaloneSSE: true, MaxRetries: -1,
	}, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", c.endpoint, err)
	}
	c.session = session
	return session, nil
}

// drop forgets a session that failed. Calls that are still waiting on it finish first.
func (c *Conn) drop(session *sdk.ClientSession, cause error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == session {
		c.session = nil
		go session.Close()
	}
	return fmt.Errorf("%s: %w", c.endpoint, cause)
}

// Catalog is what a server tells a model about itself.
type Catalog struct {
	Instructions string      `json:"instructions"`
	Tools        []*sdk.Tool `json:"tools"`
}

// Catalog fetches the server's instructions and tools.
func (c *Conn) Catalog(ctx context.Context) (Catalog, error) {
	session, err := c.connect(ctx)
	if err != nil {
		return Catalog{}, err
	}
	catalog := Catalog{Instructions: session.InitializeResult().Instructions}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return Catalog{}, c.drop(session, err)
		}
		catalog.Tools = append(catalog.Tools, tool)
	}
	return catalog, nil
}

// Call runs a tool and decodes its JSON into result, which may be nil or a *json.RawMessage.
// The tool's own refusal is a *ToolError; any other error leaves the outcome unknown.
func (c *Conn) Call(ctx context.Context, tool string, arguments, result any) error {
	session, err := c.connect(ctx)
	if err != nil {
		return err
	}
	answer, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return c.drop(session, err)
	}
	var text strings.Builder
	for _, block := range answer.Content {
		if block, ok := block.(*sdk.TextContent); ok {
			text.WriteString(block.Text)
		}
	}
	if answer.IsError {
		return parseToolError(text.String())
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal([]byte(text.String()), result); err != nil {
		return fmt.Errorf("%s answered %s with unexpected JSON: %w", c.endpoint, tool, err)
	}
	return nil
}

// Encode is for plain values and JSON that was already parsed, which cannot fail. It leaves HTML
// unescaped, so that markers and shell commands read as they are.
func Encode(value any) json.RawMessage {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return json.RawMessage(strings.TrimSuffix(text.String(), "\n"))
}

// ToolError is a tool's refusal, in the form in which it travels.
type ToolError struct {
	Code              wire.Code `json:"error"`
	Message           string    `json:"message"`
	Holder            string    `json:"holder,omitempty"`
	RetryAfterSeconds int       `json:"retry_after_seconds,omitempty"`
	Text              string    `json:"-"` // as the server wrote it
}

func (e *ToolError) Error() string { return e.Message }

func parseToolError(text string) *ToolError {
	refusal := ToolError{Text: text}
	if json.Unmarshal([]byte(text), &refusal) != nil || refusal.Message == "" {
		return &ToolError{Code: wire.Invalid, Message: text, Text: text}
	}
	return &refusal
}

// Refused tells whether err is a tool's refusal with this code.
func Refused(err error, code wire.Code) bool {
	refusal, ok := errors.AsType[*ToolError](err)
	return ok && refusal.Code == code
}
