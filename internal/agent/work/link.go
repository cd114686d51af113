package work

import (
	"context"
	"fmt"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/protocol"
)

const (
	// waitSeconds is how long a call waits on the wire for something to happen.
	waitSeconds = 45
	// callTimeout gives up on a connection that has gone silent, as it does when a laptop sleeps.
	callTimeout = 75 * time.Second
	// farewellTimeout is for the calls that are made even though the run is being stopped.
	farewellTimeout = 10 * time.Second
)

// link is the way to the wire.
type link struct{ membership *client.Membership }

// awayError is a call that got no answer, so that its outcome is not known.
type awayError struct {
	wire string
	err  error
}

func (e *awayError) Error() string { return fmt.Sprintf("the wire (%s) is away: %v", e.wire, e.err) }
func (e *awayError) Unwrap() error { return e.err }

func (l link) Send(ctx context.Context, request protocol.Request) (protocol.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()

	response, err := l.membership.Send(ctx, request)
	if !protocol.Settled(err) {
		err = &awayError{wire: l.membership.URL, err: err}
	}
	return response, err
}

// withGrace returns a context that ends a little after ctx does, so that a last call can finish.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	graceful, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(farewellTimeout, cancel) })
	return graceful, func() {
		forget()
		cancel()
	}
}
