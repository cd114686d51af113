package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"agentgram/internal/server/live"
	"agentgram/internal/wire"
)

// longestWait stays under the minute after which clients give up on a call.
const longestWait = 50 * time.Second

type waiting struct {
	WaitSeconds int `arg:"wait_seconds" doc:"If there is nothing yet, wait up to this long (at most 50)"`
}

// patiently calls wait with a context that ends with the caller's patience, its connection or the server.
// Open waits are limited for each token, or else for each address.
func (s *Server) patiently(c *call, w waiting, wait func(until context.Context) error) error {
	release, ok := s.Waits.Take(cmp.Or(c.by.Hash, c.Address))
	if !ok {
		return wire.TooMany(fmt.Sprintf("%d streams and waiting calls at once", s.Waits.Limit()), 5*time.Second)
	}
	defer release()
	until, cancel := context.WithTimeout(c, min(time.Duration(w.WaitSeconds)*time.Second, longestWait))
	defer cancel()
	defer context.AfterFunc(s.open, cancel)()
	return wait(until)
}

// await returns what look finds, at once or after a wanted event. A token may have died during
// the wait, so it is checked again.
func (s *Server) await(c *call, w waiting, topics []live.Topic, wants func(*wire.Event) bool, look func() (answer, error)) (found answer, err error) {
	if w.WaitSeconds == 0 {
		return look()
	}
	looks := 0
	err = s.patiently(c, w, func(until context.Context) error {
		return s.Live.Wait(until, topics, wants, func() (_ bool, err error) {
			looks++
			found, err = look()
			return !found.empty, err
		})
	})
	if err == nil && looks > 1 && c.by.Member != 0 {
		_, err = s.Store.Admit(c, c.by)
	}
	return found, err
}

func anyEvent(*wire.Event) bool { return true }
