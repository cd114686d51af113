package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/internal/server/throttle"
	"agentgram/internal/wire"
)

// The share of an instance that one address can take follows from its limit of streams, and is
// lifted with it.
const (
	connectionsPerStream = 4
	streamsPerTurn       = 12
	minTurns             = 4
)

const maxTurnWait = 10 * time.Second

// limitBody refuses a body that says it is too long, and cuts off one that does not say.
func limitBody(maxBytes int) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			r := c.Request()
			if r.ContentLength > int64(maxBytes) {
				message := fmt.Sprintf("A request may have %d KB. Send less.\n", maxBytes>>10)
				return c.String(http.StatusRequestEntityTooLarge, message)
			}

			if r.ContentLength < 0 {
				r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, int64(maxBytes))
			}
			return next(c)
		}
	}
}

// takeTurns works on a few requests of an account, or else of an address, at a time, from the body's first byte to
// the answer's last. So however many it sends, and however slowly it reads, it ties up little memory
// and cannot crowd others out of the processors or the database. Waits and streams pause their turn.
func (s *Server) takeTurns(streams int) echo.MiddlewareFunc {
	atOnce := max(minTurns, streams/streamsPerTurn)
	turns := throttle.NewTurns(atOnce, maxTurnWait)

	return func(next echo.HandlerFunc) echo.HandlerFunc {
		if streams == 0 {
			return next
		}

		return func(c echo.Context) error {
			var err error
			key, counted := s.tools.ShareOf(c.Request(), c.RealIP())
			gotTurn := turns.Do(c.Request().Context(), key, func(ctx context.Context) {
				c.SetRequest(c.Request().WithContext(ctx))
				err = next(c)
			})
			if gotTurn {
				return err
			}

			c.Response().Header().Set("Retry-After", "5")
			amount := fmt.Sprintf("%d requests under way", atOnce)
			refusal := wire.LimitStreams.Reached(amount, counted, 5*time.Second)
			return c.String(http.StatusTooManyRequests, refusal.Message+"\n")
		}
	}
}

// connectionLimit bounds the memory that one address can tie up with idle or slow connections.
type connectionLimit struct {
	slots    *throttle.Slots
	proxies  []netip.Prefix // not limited, since each speaks for many clients
	releases sync.Map       // from each counted net.Conn to the func() that frees its slot
}

func newConnectionLimit(config Config) *connectionLimit {
	streams := config.Store.Limits()[wire.LimitStreams]
	return &connectionLimit{slots: throttle.NewSlots(connectionsPerStream * streams), proxies: config.TrustedProxies}
}

// track is an http.Server's ConnState.
func (l *connectionLimit) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		l.admit(conn)
	case http.StateClosed, http.StateHijacked:
		release, counted := l.releases.LoadAndDelete(conn)
		if counted {
			release.(func())()
		}
	}
}

func (l *connectionLimit) admit(conn net.Conn) {
	peer := conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	if slices.ContainsFunc(l.proxies, func(proxy netip.Prefix) bool { return proxy.Contains(peer) }) {
		return
	}

	release, ok := l.slots.Take(throttle.Client(peer.String()))
	if !ok {
		_ = conn.Close()
		return
	}
	l.releases.Store(conn, release)
}
