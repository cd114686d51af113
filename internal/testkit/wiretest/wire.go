// Package wiretest runs a wire inside a test, on real Postgres, and calls its tools with a real
// MCP client. The test's package needs pgtest.Main.
package wiretest

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/github"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/web"
)

// Options are a wire's settings. The zero value is a public wire with the default limits.
type Options struct {
	Limits         string // as --limits
	Members        []string
	Private        bool
	Banner         string
	PublicURL      string
	TrustedProxies []netip.Prefix
	DSN            string // default: a new database
}

// Wire is one running instance.
type Wire struct {
	Site
	Store  *store.Store
	Server *web.Server
	DSN    string

	options Options
	ahead   *atomic.Int64 // of the real clock, shared by a wire's instances
	stop    func()
}

// New starts a wire that lasts as long as the test.
func New(t testing.TB, options Options) *Wire {
	t.Helper()
	if options.DSN == "" {
		options.DSN = pgtest.DSN(t)
	}
	w := &Wire{Site: NewSite(t), DSN: options.DSN, options: options, ahead: new(atomic.Int64)}
	w.start("127.0.0.1:0")
	return w
}

// Another starts one more instance on the same database.
func (w *Wire) Another() *Wire {
	other := *w
	other.start("127.0.0.1:0")
	return &other
}

// Stop shuts the instance down, as SIGTERM does.
func (w *Wire) Stop() { w.stop() }

// Restart replaces the instance with a new one at the same address, after changing its options.
func (w *Wire) Restart(changes ...func(*Options)) {
	w.stop()
	w.HTTP.CloseIdleConnections()
	for _, change := range changes {
		change(&w.options)
	}
	w.start(w.URL[len("http://"):])
}

// Jump moves the wire's clock forward.
func (w *Wire) Jump(d time.Duration) { w.ahead.Add(int64(d)) }

// Advance is Jump, and ends the leases that have run out.
func (w *Wire) Advance(d time.Duration) {
	w.Jump(d)
	require.NoError(w.t, w.Store.EndLeases(w.t.Context()))
}

// AwaitWaiting returns once exactly n calls wait on this instance.
func (w *Wire) AwaitWaiting(n int) {
	w.t.Helper()
	require.Eventually(w.t, func() bool { return w.Server.Live.Waiting() == n }, time.Minute, time.Millisecond, "%d calls should be waiting", n)
}

func (w *Wire) start(address string) {
	t, o, ahead := w.t, w.options, w.ahead
	t.Helper()
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	w.URL = "http://" + listener.Addr().String()
	limits, err := wire.ParseLimits(o.Limits)
	require.NoError(t, err)
	if o.PublicURL == "" {
		o.PublicURL = w.URL
	}
	public, err := url.Parse(o.PublicURL)
	require.NoError(t, err)

	logger := slog.New(slog.NewTextHandler(t.Output(), nil))
	opened, err := store.Open(t.Context(), store.Config{
		DSN: o.DSN, Policy: wire.Policy{Limits: limits, Members: o.Members, Private: o.Private}, Logger: logger,
		Clock: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
	})
	require.NoError(t, err)
	server, err := web.New(t.Context(), web.Config{
		Store: opened, GitHub: github.New(w.GitHubURL, ""), PublicURL: public,
		Private: o.Private, Banner: o.Banner, TrustedProxies: o.TrustedProxies, Logger: logger,
	})
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- server.Serve(ctx, listener) }()
	w.Store, w.Server = opened, server
	w.stop = sync.OnceFunc(func() {
		w.HTTP.CloseIdleConnections()
		cancel()
		assert.NoError(t, <-served)
		server.Close()
		opened.Close()
	})
	t.Cleanup(w.stop)
}
