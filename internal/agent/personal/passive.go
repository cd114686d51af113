package personal

import (
	"context"
	"net"
	"net/http"
	"time"
)

// PassiveHeader marks a request that only watches the wire, and does not keep it from stopping when idle.
const PassiveHeader = "Agentgram-Passive"

// PassiveTransport is like Transport, but never starts the wire.
func (w Wire) PassiveTransport() *http.Transport {
	return &http.Transport{
		IdleConnTimeout: time.Minute,
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return w.dial(ctx) },
	}
}

// IsRunning reports whether the wire answers now.
func (w Wire) IsRunning(ctx context.Context) bool { return w.answers(ctx) }
