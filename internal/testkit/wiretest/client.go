package wiretest

import (
	"context"
	"maps"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"agentgram/internal/wire"
)

// Args are a call's arguments. They are untyped so that tests can send what no schema allows.
type Args map[string]any

// Client is the official SDK's client, with a member's token if it has one. It is safe for concurrent use.
// It shares no types with package protocol, so that a test notices when one of those changes what is sent.
type Client struct {
	Handle string
	Token  string
	Header http.Header // sent with every request

	site       *Site
	mu         sync.Mutex
	connection *sdk.ClientSession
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

func (c *Client) connect(ctx context.Context) (*sdk.ClientSession, error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.connection != nil {
		return c.connection, nil
	}
	transport := &sdk.StreamableClientTransport{
		Endpoint:             c.site.URL + "/mcp",
		HTTPClient:           &http.Client{Transport: c},
		DisableStandaloneSSE: true,
		MaxRetries:           -1,
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "wiretest", Version: "1"}, nil)
	connection, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}

	c.site.t.Cleanup(func() { _ = connection.Close() })
	c.connection = connection
	return connection, nil
}

// disconnect has the next call open a new connection.
func (c *Client) disconnect() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.connection = nil
}

// Session returns the SDK's connection, for what is not a tool call.
func (c *Client) Session() *sdk.ClientSession {
	connection, err := c.connect(c.site.t.Context())
	require.NoError(c.site.t, err)
	return connection
}

// Tools lists the wire's tools.
func (c *Client) Tools() []*sdk.Tool {
	listed, err := c.Session().ListTools(c.site.t.Context(), nil)
	require.NoError(c.site.t, err)
	return listed.Tools
}

// Send makes a call. A refusal is a Result with Error set; an error means that no answer came,
// or that the answer's two forms differ.
func (c *Client) Send(ctx context.Context, tool string, args Args) (Result, error) {
	connection, err := c.connect(ctx)
	if err != nil {
		return Result{}, err
	}

	answer, err := connection.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		c.disconnect()
		return Result{}, err
	}
	return parseResult(answer)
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

// Named returns a client with the same token, which gives an agent's name in its header.
func (c *Client) Named(agent string) *Client {
	return &Client{site: c.site, Handle: c.Handle, Token: c.Token, Header: http.Header{"Agentgram-Agent": {agent}}}
}

// AddAgent gives one of the account's agents a token, and returns a client that uses it. More arguments narrow it.
func (c *Client) AddAgent(name string, more ...Args) *Client {
	c.site.t.Helper()
	args := Args{"name": name}
	for _, m := range more {
		maps.Copy(args, m)
	}
	return &Client{site: c.site, Handle: c.Handle, Token: c.Call("agent_add", args).Token}
}
