package handlers

import (
	"fmt"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/internal/server/throttle"
	"agentgram/internal/wire"
	"agentgram/store"
)

// thirdOfJoins allows an address a third of its limit of joins, rounded up, in any period. That is the measure of
// what else newcomers do, and it grows with the number of people who share an address.
func thirdOfJoins(s *store.Store, period time.Duration) *throttle.Window {
	joins := s.Limits()[wire.LimitJoins]
	return throttle.NewWindow((joins+2)/3, period, s.Now)
}

// countedFor says whose limits a request uses up: its account's if it has a valid member token, or else its address's.
func (h *Handlers) countedFor(c echo.Context) (key string, counted wire.Counted) {
	r := c.Request()
	credential, err := wire.ParseToken(r.Header.Get(echo.HeaderAuthorization))
	if err == nil {
		err = h.Store.Admit(r.Context(), credential, wire.ToRead)
	}
	if err != nil {
		return c.RealIP(), wire.ForAddress
	}
	return throttle.Account(int64(credential.Member)), wire.ForAccount
}

// countSearch refuses a search that is over the limit.
func (h *Handlers) countSearch(c echo.Context) error {
	key, counted := h.countedFor(c)
	wait, allowed := h.Searches.Allow(key)
	if !allowed {
		return wire.LimitSearches.Reached(fmt.Sprintf("%d searches a minute", h.Searches.Limit()), counted, wait)
	}
	return nil
}

// countDownload refuses a download of the program that is over the limit.
func (h *Handlers) countDownload(c echo.Context) error {
	key, counted := h.countedFor(c)
	wait, allowed := h.downloads.Allow(key)
	if !allowed {
		amount := fmt.Sprintf("%d downloads an hour (a third of joins)", h.downloads.Limit())
		return wire.LimitJoins.Reached(amount, counted, wait)
	}
	return nil
}

// countStream holds a place for a live page until release is called.
func (h *Handlers) countStream(c echo.Context) (release func(), err error) {
	key, counted := h.countedFor(c)
	release, ok := h.Streams.Take(key)
	if !ok {
		amount := fmt.Sprintf("%d live pages and waiting calls at once", h.Streams.Limit())
		return nil, wire.LimitStreams.Reached(amount, counted, 5*time.Second)
	}
	return release, nil
}
