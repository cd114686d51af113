// Package web puts the pages and the tools on one router, and starts and stops a wire's HTTP server.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/handlers"
	"agentgram/internal/server/github"
	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/server/throttle"
	"agentgram/internal/text/label"
	"agentgram/internal/wire"
	"agentgram/mcp"
	"agentgram/store"
)

// Config is what one instance of a wire needs.
type Config struct {
	Store          *store.Store
	GitHub         *github.Client
	PublicURL      *url.URL // scheme and host only
	Private        bool
	Banner         string // shown on every page
	TrustedProxies []netip.Prefix
	Logger         *slog.Logger
}

// Server is one instance of a wire.
type Server struct {
	config  Config
	Router  *echo.Echo
	Live    *live.Follower
	tools   *mcp.Server
	pages   *handlers.Handlers
	metrics *metrics
}

// New starts following the log, and builds the router. Call Close when it is no longer served.
func New(ctx context.Context, config Config) (*Server, error) {
	follower, err := live.Follow(ctx, config.Store, config.Logger)
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, Router: echo.New(), Live: follower, metrics: newMetrics(config.Store, follower)}
	limits, labeller := config.Store.Limits(), label.New(config.Store.LabelSecret())
	searches := throttle.NewWindow(limits[wire.LimitSearches], time.Minute, config.Store.Now)
	streams := throttle.NewSlots(limits[wire.LimitStreams])

	s.Router.IPExtractor = clientAddress(config.TrustedProxies)
	s.Router.Use(s.observe, s.screen, takeTurns(streams.Limit()))
	s.tools = mcp.New(mcp.Config{
		Store: config.Store, Live: follower, Labeller: labeller, GitHub: config.GitHub, PublicURL: config.PublicURL.String(),
		Private: config.Private, Searches: searches, Waits: streams, Logger: config.Logger, Observe: s.metrics.observeTool,
	})
	s.Router.Any("/mcp", s.serveTools, s.sameOrigin)
	s.pages = handlers.New(handlers.Config{
		Store: config.Store, Live: follower, Labeller: labeller, PublicURL: config.PublicURL.String(),
		Private: config.Private, Banner: config.Banner, Searches: searches, Streams: streams, Logger: config.Logger,
	})
	s.pages.Register(s.Router)
	return s, nil
}

func (s *Server) serveTools(c echo.Context) error {
	s.tools.Serve(c.Response(), c.Request(), mcp.Caller{Address: c.RealIP(), RequestID: requestID(c)})
	return nil
}

// endWaits ends streams and waiting calls, which would otherwise outlast any shutdown.
func (s *Server) endWaits() {
	s.tools.Close()
	s.pages.Close()
}

// Close stops following the log.
func (s *Server) Close() { s.Live.Close() }

// Serve answers requests until ctx ends, and then finishes those in flight.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := s.httpServer(s.Router)
	server.ConnState = s.limitConnections()
	server.RegisterOnShutdown(s.endWaits)
	return serveUntil(ctx, server, response.Coalesce(server, listener))
}

// ServeMetrics serves Prometheus metrics at /metrics until ctx ends.
func (s *Server) ServeMetrics(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.metrics)
	return serveUntil(ctx, s.httpServer(mux), listener)
}

// The write timeout leaves room for the longest wait. Streams set their own deadline for each write.
func (s *Server) httpServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelWarn), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: 75 * time.Second, IdleTimeout: 2 * time.Minute,
	}
}

func serveUntil(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// Longer than the store's patience with Postgres, so that every write in flight gets its answer.
	const grace = 12 * time.Second
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := server.Shutdown(ending); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
