package main

import (
	"slices"
	"sync/atomic"
	"time"
)

// traffic is the requests of a round. Next returns nil when there are no more.
type traffic struct {
	next  func() []byte
	check func(answer []byte)
}

func repeating(request []byte, check func([]byte)) traffic {
	return traffic{func() []byte { return request }, check}
}

// onceEach sends each request at most once.
func onceEach(requests [][]byte, check func([]byte)) traffic {
	var sent atomic.Int64
	return traffic{func() []byte {
		n := int(sent.Add(1))
		if n <= len(requests) {
			return requests[n-1]
		}
		return nil
	}, check}
}

// byTurns has many members make the same call.
func byTurns(tokens []string, tool string, given args, check func([]byte)) traffic {
	var requests [][]byte
	for _, token := range tokens {
		requests = append(requests, toolRequest(token, tool, given))
	}
	return inTurn(requests, check)
}

// inTurn sends the requests over and over.
func inTurn(requests [][]byte, check func([]byte)) traffic {
	var turn atomic.Int64
	return traffic{func() []byte { return requests[int(turn.Add(1))%len(requests)] }, check}
}

// drive keeps connections busy for a round. They take turns among the servers.
func (b *bench) drive(connections int, t traffic, servers ...*process) sample {
	return b.driveFor(b.Round, connections, t, servers...)
}

func (b *bench) driveFor(longest time.Duration, connections int, t traffic, servers ...*process) sample {
	conns := make([]*conn, connections)
	for i := range conns {
		conns[i] = servers[i%len(servers)].connect()
		defer conns[i].Close()
	}

	times := make([][]time.Duration, connections)
	began := time.Now()
	inParallel(connections, func(i int) { times[i] = t.sendUntil(began.Add(longest), conns[i]) })
	return summarise(slices.Concat(times...), time.Since(began))
}

// sendUntil sends at least one request, if there is one, and returns the time that each took.
func (t traffic) sendUntil(end time.Time, c *conn) []time.Duration {
	var times []time.Duration
	sent := time.Now()

	for len(times) == 0 || sent.Before(end) {
		request := t.next()
		if request == nil {
			break
		}
		t.check(c.do(request))

		now := time.Now()
		times = append(times, now.Sub(sent))
		sent = now
	}
	return times
}
