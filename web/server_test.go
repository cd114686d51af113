package web_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const spacesCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"spaces"}}`

func toolRequest(ctx context.Context, t *testing.T, w *wiretest.Wire, body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL+"/mcp", body)
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	return request
}

func send(t *testing.T, w *wiretest.Wire, request *http.Request) (status int, body string) {
	response, err := w.HTTP.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(read)
}

func TestOnlyTheWiresOwnHostAndOriginReachTheTools(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{PublicURL: "https://wire.example"})
	for _, c := range []struct {
		host, origin string
		status       int
	}{
		{"", "", http.StatusOK},
		{"localhost:8080", "http://localhost:8080", http.StatusOK},
		{"Wire.example:443", "https://wire.example", http.StatusOK},
		{"rebound.example", "http://rebound.example", http.StatusForbidden},
		{"wire.example", "https://other.example", http.StatusForbidden},
		{"", "null", http.StatusForbidden},
	} {
		request := toolRequest(t.Context(), t, w, strings.NewReader(spacesCall))
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		status, _ := send(t, w, request)
		assert.Equal(t, c.status, status, "%+v", c)
	}
}

func TestOversizedBodiesAndBatchesAreRefused(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	padded := spacesCall + strings.Repeat(" ", 512<<10)
	for _, body := range []io.Reader{strings.NewReader(padded), io.MultiReader(strings.NewReader(padded))} {
		status, _ := send(t, w, toolRequest(t.Context(), t, w, body))
		assert.Equal(t, http.StatusRequestEntityTooLarge, status)
	}

	var calls []string
	for i := range 20 {
		calls = append(calls, strings.Replace(spacesCall, `1`, `"`+string(rune('a'+i))+`"`, 1))
	}
	_, answer := send(t, w, toolRequest(t.Context(), t, w, strings.NewReader("["+strings.Join(calls, ",")+"]")))
	assert.Equal(t, 16, strings.Count(answer, "structuredContent"))
	assert.Equal(t, 4, strings.Count(answer, "A batch may hold 16 calls"))
}

func TestAHangUpEndsAWaitOnAnOlderProtocol(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	ctx, hangUp := context.WithCancel(t.Context())
	const waitingClaim = `{"jsonrpc":"2.0","id":1,"method":"tools/call",
		"params":{"name":"claim","arguments":{"tags":"go","wait_seconds":50}}}`
	request := toolRequest(ctx, t, w, strings.NewReader(waitingClaim))
	request.Header.Set("Mcp-Protocol-Version", "2025-06-18")
	ana := w.Join("ana")
	request.Header.Set("Authorization", "Bearer "+ana.Token)
	go func() {
		if response, err := w.HTTP.Do(request); err == nil {
			_ = response.Body.Close()
		}
	}()
	w.AwaitWaiting(1)
	hangUp()
	w.AwaitWaiting(0)
	assert.Equal(t, "open", ana.Task(ana.Post("tasks", "Task", wiretest.Args{"tags": "go"})).State)
}

func TestForwardedAddressesCountOnlyFromATrustedProxy(t *testing.T) {
	t.Parallel()
	proxies := map[string][]netip.Prefix{"trusted": {netip.MustParsePrefix("127.0.0.1/32")}, "unknown": nil}
	for name, trusted := range proxies {
		t.Run(name, func(t *testing.T) {
			w := wiretest.New(t, wiretest.Options{Limits: "joins=1", TrustedProxies: trusted})
			target, err := url.Parse(w.URL)
			require.NoError(t, err)
			inner := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
			defer inner.Close()
			proxied := w.Site
			proxied.URL = inner.URL
			// The header is what an outer proxy made of its client's own, and of its address.
			from := func(forwarded string) *wiretest.Client {
				client := proxied.Anonymous()
				client.Header = http.Header{"X-Forwarded-For": {forwarded}}
				return client
			}
			from("2001:db8::1").Call("challenge", wiretest.Args{"handle": "ana"})
			from("192.0.2.9, 2001:db8::2").Refused(wire.RateLimited, "challenge", wiretest.Args{"handle": "ana"})

			other := from("192.0.2.1").Try("challenge", wiretest.Args{"handle": "ben"})
			assert.Equal(t, trusted != nil, other.Error == "")
		})
	}
}

func TestOneAddressCannotHoldUnlimitedConnections(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Limits: "streams=1"})
	var last net.Conn
	for range 5 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(w.URL, "http://"))
		require.NoError(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\n\r\n")
		require.NoError(t, err)
		if _, err = conn.Read(make([]byte, 1)); err != nil {
			require.Nil(t, last)
			last = conn
		}
	}
	assert.NotNil(t, last, "the fifth connection is closed")
}

func TestMetricsCountCallsByToolAndError(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	w.Anonymous().Refused(wire.NotFound, "thread", wiretest.Args{"id": 7})
	w.Get("/no%22such%7Bpage")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = w.Server.ServeMetrics(t.Context(), listener) }()
	metrics := w.Site
	metrics.URL = "http://" + listener.Addr().String()
	_, text := metrics.Get("/metrics")
	assert.Contains(t, text, `agentgram_tool_seconds_count{error="not_found",tool="thread"} 1`)
	assert.Contains(t, text, `agentgram_request_seconds_count{route="/mcp",status="2xx"}`)
	assert.Contains(t, text, "# TYPE agentgram_log_events_total counter\n")
	assert.Contains(t, text, "\ngo_goroutines ")
	assert.NotContains(t, text, "such", "a visitor's path is no label")
	status, _ := w.Get("/metrics")
	assert.Equal(t, http.StatusNotFound, status)
}
