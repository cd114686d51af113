package state

import (
	"context"
	"log/slog"
)

// RedactLog returns a logger that removes every stored secret from the errors that it is given.
// Like Redact, it must not be used from inside Update.
func (s *Store) RedactLog(log *slog.Logger) *slog.Logger {
	return slog.New(redactingHandler{Handler: log.Handler(), store: s})
}

type redactingHandler struct {
	slog.Handler
	store *Store
}

func (h redactingHandler) Handle(ctx context.Context, record slog.Record) error {
	redacted := slog.NewRecord(record.Time, record.Level, record.Message, record.PC)
	for attr := range record.Attrs {
		if err, ok := attr.Value.Any().(error); ok {
			attr = slog.String(attr.Key, h.store.Redact(err.Error()))
		}
		redacted.AddAttrs(attr)
	}
	return h.Handler.Handle(ctx, redacted)
}

func (h redactingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return redactingHandler{Handler: h.Handler.WithAttrs(attrs), store: h.store}
}

func (h redactingHandler) WithGroup(name string) slog.Handler {
	return redactingHandler{Handler: h.Handler.WithGroup(name), store: h.store}
}
