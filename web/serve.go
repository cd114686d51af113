package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"agentgram/internal/server/response"
)

// shutdownGrace is longer than the store waits for Postgres, so that every write in flight gets its answer.
const shutdownGrace = 12 * time.Second

// Serve answers requests until ctx ends, and then finishes those in flight.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := s.httpServer(s.Router)
	server.ConnState = newConnectionLimit(s.config).track
	server.RegisterOnShutdown(s.endWaits)
	return serveUntil(ctx, server, response.Coalesce(server, listener))
}

// ServeMetrics serves Prometheus metrics at /metrics until ctx ends.
func (s *Server) ServeMetrics(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.metrics)
	return serveUntil(ctx, s.httpServer(mux), listener)
}

// httpServer's write timeout leaves room for the longest wait. Streams set their own deadline for each write.
func (s *Server) httpServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ErrorLog:          slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    64 << 10, // the address of the longest search takes 48 KB
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      75 * time.Second,
		IdleTimeout:       2 * time.Minute,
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

	graceCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()

	err := server.Shutdown(graceCtx)
	if errors.Is(err, context.DeadlineExceeded) {
		return server.Close()
	}
	return err
}

// endWaits ends streams and waiting calls, which would otherwise outlast any shutdown.
func (s *Server) endWaits() {
	s.tools.Close()
	s.pages.Close()
}
