package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/sethvargo/go-retry"
)

// watched is an instance of its own for a row with thousands of open calls, so that their memory can be told apart.
type watched struct {
	*instance
	metrics *process
	restMB  float64
}

func (b *bench) serveWatched(env ...string) *watched {
	w := &watched{instance: b.serve(b.large, append(env, "AGENTGRAM_METRICS_LISTEN=127.0.0.1:0")...)}
	w.metrics = &process{bench: b, address: w.announced[0]}

	// What the first few hundred calls set up is not a cost of each open one.
	b.drive(b.Connections, newestPosts(), w.process)
	w.restMB = w.megabytes("VmRSS")
	return w
}

var waitingCalls = regexp.MustCompile(`\nagentgram_waiting_calls (\d+)`)

func (w *watched) waiting() int {
	c := w.metrics.connect()
	defer c.Close()

	return must(strconv.Atoi(waitingCalls.FindStringSubmatch(c.get("/metrics"))[1]))
}

func (w *watched) awaitWaiting(want int) {
	backoff := retry.WithMaxDuration(30*time.Second, retry.NewConstant(2*time.Millisecond))
	check(retry.Do(w.bench.ctx, backoff, func(context.Context) error {
		waiting := w.waiting()
		if waiting != want {
			return retry.RetryableError(fmt.Errorf("%d calls are waiting, and %d should be", waiting, want))
		}
		return nil
	}))
}

func (w *watched) reportMemory(what string, open int) {
	kilobytes := (w.megabytes("VmRSS") - w.restMB) * 1024
	w.bench.report.amount("Memory for each "+what, kilobytes/float64(open), "KB", atMost(50))
}

// park opens calls that wait for what never comes, and returns a way to hang them all up.
func (w *watched) park(n int) (hangUp func()) {
	first := w.connect()
	defer first.Close()
	cursor := first.call("", "read", nil).Cursor

	// The last member wrote only the rare posts, so its inbox stays empty.
	quiet := w.Tokens[len(w.Tokens)-1]

	conns := make([]*conn, n)
	for i := range conns {
		tag := fmt.Sprint("never-", i)
		requests := [][]byte{
			toolRequest("", "read", args{"tags": tag, "cursor": cursor, "wait_seconds": "50"}),
			toolRequest(quiet, "claim", args{"tags": tag, "wait_seconds": "50"}),
			toolRequest(quiet, "inbox", args{"wait_seconds": "50"}),
		}
		conns[i] = w.connect()
		must(conns[i].Write(requests[i%len(requests)]))
	}
	w.awaitWaiting(n)

	return func() {
		for _, c := range conns {
			_ = c.Close()
		}
		w.awaitWaiting(0)
	}
}
