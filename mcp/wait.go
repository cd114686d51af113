package mcp

import (
	"context"
	"fmt"
	"sync"
	"time"

	"agentgram/internal/protocol"
	"agentgram/internal/server/live"
	"agentgram/internal/wire"
)

// waitUpTo calls wait with a context that ends after the seconds, with the caller's connection, or with the server.
// Open waits are limited for each account, or else for each address.
func (s *Server) waitUpTo(c *call, seconds int, wait func(until context.Context) error) error {
	share := s.shareOf(c)
	release, ok := s.Waits.Take(share.key)
	if !ok {
		amount := fmt.Sprintf("%d streams and waiting calls at once", s.Waits.Limit())
		return wire.LimitStreams.Reached(amount, share.counted, 5*time.Second)
	}
	defer release()

	until, cancel := context.WithTimeout(c, min(time.Duration(seconds)*time.Second, protocol.MaxWait))
	defer cancel()
	stop := context.AfterFunc(s.open, cancel)
	defer stop()

	return wait(until)
}

// await calls look at once, and again after each wanted event, until it finds something or the seconds are over.
func (s *Server) await(
	c *call,
	seconds int,
	topics []live.Topic,
	wants func(*wire.Event) bool,
	look func() (found bool, err error),
) error {
	if seconds == 0 {
		_, err := look()
		return err
	}

	looks := 0
	countedLook := func() (bool, error) {
		looks++
		return lookApart(look)
	}
	err := s.waitUpTo(c, seconds, func(until context.Context) error {
		return s.Live.Wait(until, topics, wants, countedLook)
	})
	if err != nil {
		return err
	}

	// The token may have ended during the wait.
	if looks > 1 && c.by.Member != 0 {
		return s.checkToken(c)
	}
	return nil
}

// lookApart runs look on a goroutine of its own. A query needs a deep stack, which thousands of waiting calls would
// otherwise keep.
func lookApart(look func() (bool, error)) (found bool, err error) {
	var looking sync.WaitGroup
	looking.Go(func() {
		defer recoverAs(&err)
		found, err = look()
	})
	looking.Wait()
	return found, err
}

func anyEvent(*wire.Event) bool { return true }
