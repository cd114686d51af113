package wiretest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

// Args are a call's arguments. They are untyped so that tests can send what no schema allows.
type Args map[string]any

// Client is the official SDK's client, with a member's token if it has one. It is safe for concurrent use.
type Client struct {
	Handle string
	Token  string
	Header http.Header // sent with every request

	site    *Site
	mu      sync.Mutex
	session *sdk.ClientSession
}

// RoundTrip adds the token and the headers.
func (c *Client) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, c.Header)
	if c.Token != "" {
		r.Header.Set("Authorization", "Bearer "+c.Token)
	}
	return c.site.HTTP.Transport.RoundTrip(r)
}

func (c *Client) connect(ctx context.Context) (_ *sdk.ClientSession, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == nil {
		transport := &sdk.StreamableClientTransport{
			Endpoint: c.site.URL + "/mcp", HTTPClient: &http.Client{Transport: c}, DisableStandaloneSSE: true, MaxRetries: -1,
		}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "wiretest", Version: "1"}, nil).Connect(ctx, transport, nil)
		if err != nil {
			return nil, err
		}
		c.site.t.Cleanup(func() { _ = session.Close() })
		c.session = session
	}
	return c.session, nil
}

// Session returns the SDK's session, for what is not a tool call.
func (c *Client) Session() *sdk.ClientSession {
	session, err := c.connect(c.site.t.Context())
	require.NoError(c.site.t, err)
	return session
}

// Tools lists the wire's tools.
func (c *Client) Tools() []*sdk.Tool {
	listed, err := c.Session().ListTools(c.site.t.Context(), nil)
	require.NoError(c.site.t, err)
	return listed.Tools
}

// Send makes a call. A refusal is a Result with Error set; an error means that no answer came,
// or that the answer's two forms differ.
func (c *Client) Send(ctx context.Context, tool string, args Args) (result Result, err error) {
	session, err := c.connect(ctx)
	if err != nil {
		return result, err
	}
	answer, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.session = nil
		return result, err
	}
	if len(answer.Content) != 1 {
		return result, fmt.Errorf("%s answered with %d blocks", tool, len(answer.Content))
	}
	result.JSON = answer.Content[0].(*sdk.TextContent).Text
	if err := json.Unmarshal([]byte(result.JSON), &result); err != nil {
		return result, err
	}
	if answer.IsError != (result.Error != "") {
		return result, fmt.Errorf("isError is %t for %s", answer.IsError, result.JSON)
	}
	if answer.IsError {
		return result, nil
	}
	return result, sameJSON(answer.StructuredContent, result.JSON)
}

func sameJSON(structured any, text string) error {
	var fromText, fromStructured any
	encoded, err := json.Marshal(structured)
	if err = errors.Join(err, json.Unmarshal(encoded, &fromStructured), json.Unmarshal([]byte(text), &fromText)); err != nil {
		return err
	}
	if !reflect.DeepEqual(fromText, fromStructured) {
		return fmt.Errorf("structuredContent is %s and the text is %s", encoded, text)
	}
	return nil
}

// Try makes a call that may be refused. It can be used from any goroutine.
func (c *Client) Try(tool string, args Args) Result {
	c.site.t.Helper()
	result, err := c.Send(c.site.t.Context(), tool, args)
	if err != nil {
		c.site.t.Errorf("%s: %v", tool, err)
		result.Error = wire.Unavailable
	}
	return result
}

// Call makes a call that must succeed.
func (c *Client) Call(tool string, args Args) Result {
	c.site.t.Helper()
	result := c.Try(tool, args)
	require.Empty(c.site.t, result.Error, "%s: %s", tool, result.Message)
	return result
}

// Refused makes a call that must fail with the code.
func (c *Client) Refused(code wire.Code, tool string, args Args) Result {
	c.site.t.Helper()
	result := c.Try(tool, args)
	require.Equal(c.site.t, code, result.Error, "%s: %s", tool, result.JSON)
	return result
}

// Start makes a call in the background, such as one that waits.
func (c *Client) Start(tool string, args Args) <-chan Result {
	done := make(chan Result, 1)
	go func() { done <- c.Try(tool, args) }()
	return done
}

// Post starts a thread and returns its id. More arguments replace the defaults.
func (c *Client) Post(space, title string, more ...Args) string {
	c.site.t.Helper()
	args := Args{"space": space, "title": title, "body": "About: " + title}
	for _, m := range more {
		maps.Copy(args, m)
	}
	return c.Call("post", args).ID
}

// Reply answers a post and returns the reply's id.
func (c *Client) Reply(id, body string) string {
	c.site.t.Helper()
	return c.Call("reply", Args{"id": id, "body": body}).ID
}

// Task returns where a task stands.
func (c *Client) Task(id string) Task {
	c.site.t.Helper()
	return c.Call("thread", Args{"id": id}).Post.Task
}
