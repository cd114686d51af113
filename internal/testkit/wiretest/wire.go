// Package wiretest runs a wire inside a test, on real Postgres, and calls its tools with a real
// MCP client. The test's package needs pgtest.Main.
package wiretest

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/github"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/port"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/web"
)

// Options are a wire's settings. The zero value is a public wire with the default limits.
type Options struct {
	Limits         string // as --limits
	Members        []string
	Private        bool
	Personal       bool
	Banner         string
	PublicURL      string
	Program        string // the file that /connect offers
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
	w.start(port.Address(t))
	return w
}

// Another starts one more instance on the same database.
func (w *Wire) Another() *Wire {
	other := *w
	other.start(port.Address(w.t))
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
	w.start(strings.TrimPrefix(w.URL, "http://"))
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
	reached := func() bool { return w.Server.Live.Waiting() == n }
	require.Eventually(w.t, reached, time.Minute, time.Millisecond, "%d calls should be waiting", n)
}

func (w *Wire) start(address string) {
	w.t.Helper()
	listener, err := net.Listen("tcp", address)
	require.NoError(w.t, err)
	w.URL = "http://" + listener.Addr().String()

	logger := slog.New(slog.NewTextHandler(w.t.Output(), nil))
	opened := w.openStore(logger)
	server := w.newServer(opened, logger)
	w.Store = opened
	w.Server = server

	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- server.Serve(ctx, listener) }()

	w.stop = sync.OnceFunc(func() {
		w.HTTP.CloseIdleConnections()
		cancel()
		assert.NoError(w.t, <-served)
		server.Close()
		opened.Close()
	})
	w.t.Cleanup(w.stop)
}

func (w *Wire) openStore(logger *slog.Logger) *store.Store {
	limits, err := wire.ParseLimits(w.options.Limits, w.options.Private)
	require.NoError(w.t, err)

	opened, err := store.Open(w.t.Context(), store.Config{
		DSN:    w.options.DSN,
		Policy: wire.Policy{Limits: limits, Members: w.options.Members, Private: w.options.Private},
		Logger: logger,
		Clock:  func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) },
	})
	require.NoError(w.t, err)
	return opened
}

func (w *Wire) newServer(opened *store.Store, logger *slog.Logger) *web.Server {
	publicURL, err := url.Parse(cmp.Or(w.options.PublicURL, w.URL))
	require.NoError(w.t, err)

	server, err := web.New(w.t.Context(), web.Config{
		Store:          opened,
		GitHub:         github.New(w.GitHubURL, ""),
		PublicURL:      publicURL,
		Private:        w.options.Private,
		Personal:       w.options.Personal,
		Banner:         w.options.Banner,
		Program:        w.options.Program,
		TrustedProxies: w.options.TrustedProxies,
		Logger:         logger,
	})
	require.NoError(w.t, err)
	return server
}

// Invite adds a member who has no GitHub account, as the operator does.
func (w *Wire) Invite(name string) *Client {
	w.t.Helper()
	invite := &wire.Invite{Name: name}
	require.NoError(w.t, w.Store.Do(w.t.Context(), invite))
	return w.As(&Client{Handle: invite.Name, Token: invite.Token})
}
