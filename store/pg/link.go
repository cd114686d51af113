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
)

// Timeout is the longest that anyone waits for Postgres. A server that works answers sooner, if
// only to say that a statement took too long.
const Timeout = 8 * time.Second

var errSilent = errors.New("the database has stopped answering")

// link makes a store's connections. Once Postgres has left one of them unanswered, it closes them
// all and refuses new ones, until a probe gets through. So only the first callers wait out a stall,
// and no dead connection is left in a pool after it.
type Link struct {
	config  pq.Config
	current atomic.Pointer[spell]
}

// spell is a stretch of time in which Postgres answers. Its connections close when it ends.
type spell struct {
	context.Context
	end context.CancelCauseFunc
}

func newSpell() *spell {
	ctx, end := context.WithCancelCause(context.Background())
	return &spell{ctx, end}
}

func NewLink(config pq.Config) *Link {
	config.BinaryParameters = true // a []byte argument is then a value in binary form; see array
	l := &Link{config: config}
	l.current.Store(newSpell())
	return l
}

func (l *Link) Driver() driver.Driver { return pq.Driver{} }

func (l *Link) Connect(ctx context.Context) (driver.Conn, error) {
	return l.connect(ctx, l.current.Load())
}

func (l *Link) connect(ctx context.Context, during *spell) (driver.Conn, error) {
	conn, err := newConnector(l.config, during.dial).Connect(ctx)
	if err != nil {
		if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
			during.end(errSilent)
		}
		return nil, err
	}
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, sessionSettings, nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// mend starts a new spell whenever the last one has ended and Postgres answers again, until ctx ends.
func (l *Link) Reconnect(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.current.Load().Done():
		}
		log.Error("Postgres has stopped answering; calls are refused until it is back")
		for !l.probe(ctx) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(250 * time.Millisecond):
			}
		}
		log.Info("Postgres answers again")
	}
}

func (l *Link) probe(ctx context.Context) (answered bool) {
	next := newSpell()
	defer context.AfterFunc(ctx, func() { next.end(context.Canceled) })()
	conn, err := l.connect(context.Background(), next)
	if err != nil {
		return false
	}
	_ = conn.Close()
	l.current.Store(next)
	return true
}

func (s *spell) dial(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := dialUntil(s, network, address, timeout)
	if err != nil {
		return nil, err
	}
	return &impatientConn{Conn: conn, spell: s}, nil
}

// impatientConn gives each request a deadline, and ends its spell if one passes.
type impatientConn struct {
	net.Conn
	spell *spell
	heard bool // until then a silent host is no outage: the URL may name another
}

func (c *impatientConn) Write(request []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(Timeout)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Write(request)
	return n, c.check(err)
}

func (c *impatientConn) Read(answer []byte) (int, error) {
	n, err := c.Conn.Read(answer)
	c.heard = c.heard || n > 0
	return n, c.check(err)
}

func (c *impatientConn) check(err error) error {
	if err != nil && c.heard && errors.Is(err, os.ErrDeadlineExceeded) {
		c.spell.end(errSilent)
	}
	return err
}

// NewListener returns a listener for notifications.
func (l *Link) NewListener(ctx context.Context, dsn string) *pq.Listener {
	// This connection is quiet by nature, so it has no deadline, and ends with the others or with ctx.
	return pq.NewDialListener(dialer(func(network, address string, timeout time.Duration) (net.Conn, error) {
		conn, err := dialUntil(l.current.Load(), network, address, timeout)
		if err != nil {
			return nil, err
		}
		return closeWith(ctx, conn), nil
	}), dsn, 100*time.Millisecond, 2*time.Second, nil)
}
