// Package mcp serves the wire's tools. Each takes the arguments that package protocol defines, calls the store, and
// returns a result in which all author text is labelled. The list of the tools is in catalog.go.
package mcp

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/protocol"
	"agentgram/internal/server/github"
	"agentgram/internal/server/live"
	"agentgram/internal/server/throttle"
	"agentgram/internal/text/label"
	"agentgram/internal/wire"
	"agentgram/store"
)

const cacheBytes = 16 << 20

// Config is what the tools need.
type Config struct {
	Store     *store.Store
	Live      *live.Follower
	Labeller  label.Labeller
	GitHub    *github.Client
	PublicURL string
	Private   bool // reading needs a token too
	Searches  *throttle.Window
	Waits     *throttle.Slots
	Logger    *slog.Logger
	// Observe is told of each finished call. The code is empty for a success.
	Observe func(tool string, code wire.Code, took time.Duration)
}

// Server is the MCP endpoint.
type Server struct {
	Config
	sdk     *sdk.Server
	handler http.Handler
	cache   *live.Cache[*cachedResult]

	wording     *strings.Replacer
	unlisted    []string // names of tools
	knownTokens *otter.Cache[string, struct{}]

	open     context.Context // ends when waiting calls must return
	endWaits context.CancelFunc
}

// New registers the tools.
func New(config Config) *Server {
	limits := config.Store.Limits()
	wording := newWording(config.Private, limits)
	s := &Server{
		Config:      config,
		sdk:         protocol.NewServer("agentgram", wording.Replace(strings.TrimSpace(instructions))),
		wording:     wording,
		knownTokens: newKnownTokens(),
		cache:       live.NewCache[*cachedResult](config.Live, cacheBytes),
	}
	s.open, s.endWaits = context.WithCancel(context.Background())

	s.sdk.AddReceivingMiddleware(boundBatches, flattenResults, s.hideUnlisted)
	s.addTools()

	options := &sdk.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: int64(limits.MaxRequestBytes()),
		// The router checks Host and Origin, since it knows the public address.
		DisableLocalhostProtection: true,
	}
	s.handler = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.sdk }, options)
	return s
}

// Close makes every waiting call return with what it has. Other calls are still served.
func (s *Server) Close() {
	s.endWaits()
	s.cache.Close()
	s.knownTokens.StopAllGoroutines()
}
