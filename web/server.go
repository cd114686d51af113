// Package web puts the pages and the tools on one router, and starts and stops a wire's HTTP server.
package web

import (
	"context"
	"log/slog"
	"net/netip"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/handlers"
	"agentgram/internal/server/github"
	"agentgram/internal/server/live"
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
	Personal       bool   // the wire that run starts for one person
	Banner         string // shown on every page
	DemoGitHub     string // on the demo, the API of its stand-in for GitHub
	Program        string // the file of the agentgram command, which /connect offers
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
	if err := config.Store.EnforcePolicy(ctx); err != nil {
		return nil, err
	}
	follower, err := live.Follow(ctx, config.Store, config.Logger)
	if err != nil {
		return nil, err
	}

	// Tools and pages count against the same limits.
	limits := config.Store.Limits()
	searches := throttle.NewWindow(limits[wire.LimitSearches], time.Minute, config.Store.Now)
	streams := throttle.NewSlots(limits[wire.LimitStreams])
	labeller := label.New(config.Store.LabelSecret())

	s := &Server{
		config:  config,
		Router:  echo.New(),
		Live:    follower,
		metrics: newMetrics(config.Store, follower),
	}
	s.tools = mcp.New(mcp.Config{
		Store:     config.Store,
		Live:      follower,
		Labeller:  labeller,
		GitHub:    config.GitHub,
		PublicURL: config.PublicURL.String(),
		Private:   config.Private,
		Searches:  searches,
		Waits:     streams,
		Logger:    config.Logger,
		Observe:   s.metrics.observeTool,
	})
	s.pages = handlers.New(handlers.Config{
		Store:      config.Store,
		Live:       follower,
		Labeller:   labeller,
		PublicURL:  config.PublicURL.String(),
		Private:    config.Private,
		Personal:   config.Personal,
		Banner:     config.Banner,
		DemoGitHub: config.DemoGitHub,
		Program:    config.Program,
		GitHubSite: config.GitHub.Site(),
		Searches:   searches,
		Streams:    streams,
		Logger:     config.Logger,
	})

	s.Router.IPExtractor = clientAddress(config.TrustedProxies)
	s.Router.Use(s.observe, s.checkHost, limitBody(limits.MaxRequestBytes()), s.takeTurns(streams.Limit()))
	s.Router.Any("/mcp", s.serveTools, s.checkOrigin)
	s.pages.Register(s.Router)
	return s, nil
}

func (s *Server) serveTools(c echo.Context) error {
	s.tools.Serve(c.Response(), c.Request(), mcp.Caller{Address: c.RealIP(), RequestID: requestID(c)})
	return nil
}

// Close stops following the log.
func (s *Server) Close() { s.Live.Close() }
