package web

import (
	"context"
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
	fewestTurns          = 4
)

// takeTurns works on a few of an address's requests at a time, from the body's first byte to the
// answer's last. So however many it sends, and however slowly it reads, it ties up little memory
// and cannot crowd others out of the processors or the database. Waits and streams pause their turn.
func takeTurns(streams int) echo.MiddlewareFunc {
	turns := throttle.NewTurns(max(fewestTurns, streams/streamsPerTurn), 10*time.Second)
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		if streams == 0 {
			return next
		}
		return func(c echo.Context) (err error) {
			if turns.Do(c.Request().Context(), c.RealIP(), func(ctx context.Context) {
				c.SetRequest(c.Request().WithContext(ctx))
				err = next(c)
			}) {
				return err
			}
			c.Response().Header().Set("Retry-After", "5")
			return c.String(http.StatusTooManyRequests, "Your address has too many requests under way. Send fewer at once, and read their answers.\n")
		}
	}
}

// limitConnections bounds the memory that one address can tie up with idle or slow connections.
// A trusted proxy speaks for many.
func (s *Server) limitConnections() func(net.Conn, http.ConnState) {
	slots := throttle.NewSlots(connectionsPerStream * s.config.Store.Limits()[wire.LimitStreams])
	var releases sync.Map
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			peer := conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
			if slices.ContainsFunc(s.config.TrustedProxies, func(proxy netip.Prefix) bool { return proxy.Contains(peer) }) {
				return
			}
			if release, ok := slots.Take(throttle.Client(peer.String())); ok {
				releases.Store(conn, release)
			} else {
				_ = conn.Close()
			}
		case http.StateClosed, http.StateHijacked:
			if release, ok := releases.LoadAndDelete(conn); ok {
				release.(func())()
			}
		}
	}
}
