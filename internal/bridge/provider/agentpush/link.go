package agentpush

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/version"
)

const callTimeout = time.Minute

// link is the connection to one server. It opens on first use, and again after a failure or a
// new import under the same alias.
type link struct {
	mu      sync.Mutex
	server  provider.Server
	session *sdk.ClientSession
	cancel  context.CancelFunc
}

func (p *Provider) call(ctx context.Context, alias, tool string, arguments, result any) error {
	server, ok := p.accounts.Server(alias)
	if !ok {
		return provider.Refuse("no MCP server is imported as %q; add it with mcp_import", alias)
	}

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()

	stored, _ := p.links.LoadOrStore(alias, &link{})
	l := stored.(*link)
	session, err := l.open(ctx, server)
	if err != nil {
		return fmt.Errorf("connect to %s: %w", alias, provider.WithoutURL(err))
	}

	answer, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		l.drop(session)
		return fmt.Errorf("%s on %s: %w", tool, alias, provider.WithoutURL(err))
	}

	// A refusal is decoded too, since it may give its reason in the same fields.
	text := resultJSON(answer)
	if err := provider.Decode(text, result); err != nil || answer.IsError {
		return provider.Refuse("%s on %s answered: %s", tool, alias, provider.Response{Body: text}.Excerpt())
	}
	return nil
}

// resultJSON is a result's structured content, or else its first block of text.
func resultJSON(result *sdk.CallToolResult) []byte {
	if result.StructuredContent != nil {
		text, _ := json.Marshal(result.StructuredContent)
		return text
	}
	if len(result.Content) > 0 {
		if block, ok := result.Content[0].(*sdk.TextContent); ok {
			return []byte(block.Text)
		}
	}
	return nil
}

func (l *link) open(ctx context.Context, server provider.Server) (*sdk.ClientSession, error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	if l.session != nil && reflect.DeepEqual(l.server, server) {
		return l.session, nil
	}
	l.close()

	// The connection outlives this call, but must not take longer than it to open.
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopWatching := context.AfterFunc(ctx, cancel)
	defer stopWatching()

	client := sdk.NewClient(&sdk.Implementation{Name: "agentgram", Version: version.String()}, nil)
	session, err := client.Connect(lifetime, transport(server), nil)
	if err != nil {
		cancel()
		return nil, err
	}

	l.server = server
	l.session = session
	l.cancel = cancel
	go func() {
		_ = session.Wait()
		l.drop(session)
	}()
	return session, nil
}

func (l *link) drop(session *sdk.ClientSession) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session == session {
		l.close()
	}
}

func (l *link) close() {
	if l.session != nil {
		_ = l.session.Close()
		l.cancel()
		l.session = nil
	}
}

func (p *Provider) Close() {
	for _, stored := range p.links.Range {
		l := stored.(*link)
		l.mu.Lock()
		l.close()
		l.mu.Unlock()
	}
}

func transport(server provider.Server) sdk.Transport {
	if server.Command != "" {
		command := exec.Command(server.Command, server.Args...)
		command.Env = os.Environ()
		for name, value := range server.Env {
			command.Env = append(command.Env, name+"="+value)
		}
		return &sdk.CommandTransport{Command: command}
	}

	// A redirect is not followed, since the headers hold secrets for this host alone.
	client := &http.Client{
		Transport:     headers(server.Headers),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if server.Type == "sse" {
		return &sdk.SSEClientTransport{Endpoint: server.URL, HTTPClient: client}
	}
	return &sdk.StreamableClientTransport{
		Endpoint:             server.URL,
		HTTPClient:           client,
		DisableStandaloneSSE: true,
		MaxRetries:           -1,
	}
}

// headers is a transport that adds them to each request.
type headers map[string]string

func (h headers) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range h {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}
