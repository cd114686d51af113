package localpg

import (
	"context"
	"log/slog"
	"time"
)

// watch starts Postgres again if it dies while we need it.
func (s *Server) watch(ctx context.Context) {
	ticker := time.NewTicker(watchPeriod)
	defer ticker.Stop()

	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}

		if s.home.isRunning() {
			continue
		}

		slog.Warn("Postgres has stopped; starting it again", "data", s.home.data())
		err := s.home.alone(ctx, func() error { return s.restart(ctx) })
		if err != nil && ctx.Err() == nil {
			slog.Error("Postgres did not start", "error", err)
		}
	}
}

// restart never creates a database: one that has vanished under a running wire must be noticed.
func (s *Server) restart(ctx context.Context) error {
	if _, err := s.home.major(); err != nil {
		return err
	}
	return s.ensureRunning(ctx)
}
