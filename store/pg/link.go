package pg

import (
	"context"
	"database/sql/driver"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/lib/pq"
	"github.com/sethvargo/go-retry"
)

const probeEvery = 250 * time.Millisecond

var errSilent = errors.New("the database has stopped answering")

// Link makes a store's connections. Once Postgres has left one of them unanswered, it closes them
// all and refuses new ones, until a probe gets through. So only the first callers wait out a stall,
// and no dead connection is left in a pool after it.
type Link struct {
	config  pq.Config
	current atomic.Pointer[generation]
}

// generation is the connections made between two outages. They all close when it ends.
type generation struct {
	context.Context
	end context.CancelCauseFunc
}

func newGeneration() *generation {
	ctx, end := context.WithCancelCause(context.Background())
	return &generation{Context: ctx, end: end}
}

// NewLink prepares connections to a database. Run Reconnect beside it.
func NewLink(config pq.Config) *Link {
	config.BinaryParameters = true // a []byte argument is then a value in binary form; see array
	l := &Link{config: config}
	l.current.Store(newGeneration())
	return l
}

// Driver implements driver.Connector.
func (l *Link) Driver() driver.Driver { return pq.Driver{} }

// Connect implements driver.Connector.
func (l *Link) Connect(ctx context.Context) (driver.Conn, error) {
	return l.connect(ctx, l.current.Load())
}

func (l *Link) connect(ctx context.Context, g *generation) (driver.Conn, error) {
	conn, err := newConnector(l.config, g.dial).Connect(ctx)
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		g.end(errSilent)
	}
	if err != nil {
		return nil, err
	}

	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, connectionSettings, nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// Reconnect starts a new generation after each outage, once Postgres answers again. It runs until ctx ends.
func (l *Link) Reconnect(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.current.Load().Done():
		}

		log.Error("Postgres has stopped answering; calls are refused until it is back")
		if err := retry.Constant(ctx, probeEvery, l.probe); err != nil {
			return
		}
		log.Info("Postgres answers again")
	}
}

func (l *Link) probe(ctx context.Context) error {
	next := newGeneration()
	unbind := context.AfterFunc(ctx, func() { next.end(context.Canceled) })
	defer unbind()

	conn, err := l.connect(context.Background(), next)
	if err != nil {
		return retry.RetryableError(err)
	}
	_ = conn.Close()

	l.current.Store(next)
	return nil
}

// NewListener returns a listener for notifications. Its connection is quiet by nature, so it has no
// deadline. It ends with its generation, or with ctx.
func (l *Link) NewListener(ctx context.Context, dsn string) *pq.Listener {
	dial := func(network, address string, timeout time.Duration) (net.Conn, error) {
		conn, err := dialUntil(l.current.Load(), network, address, timeout)
		if err != nil {
			return nil, err
		}
		return closeWith(ctx, conn), nil
	}
	return pq.NewDialListener(dialer(dial), dsn, 100*time.Millisecond, 2*time.Second, nil)
}

func (g *generation) dial(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := dialUntil(g, network, address, timeout)
	if err != nil {
		return nil, err
	}
	return &deadlineConn{Conn: conn, generation: g}, nil
}

// deadlineConn gives each request a deadline, and ends its generation if one passes.
type deadlineConn struct {
	net.Conn
	generation *generation
	answered   bool // until then a silent host is no outage, since the URL may name another
}

func (c *deadlineConn) Write(request []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(Timeout)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Write(request)
	return n, c.check(err)
}

func (c *deadlineConn) Read(answer []byte) (int, error) {
	n, err := c.Conn.Read(answer)
	if n > 0 {
		c.answered = true
	}
	return n, c.check(err)
}

func (c *deadlineConn) check(err error) error {
	if c.answered && errors.Is(err, os.ErrDeadlineExceeded) {
		c.generation.end(errSilent)
	}
	return err
}
