package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// instances runs two instances on one Postgres. Each has one core, as if it had a machine to itself.
func (b *bench) instances() {
	first := b.serveWatched("GOMAXPROCS=1")
	defer first.stop()
	second := b.serveWatched("GOMAXPROCS=1")
	defer second.stop()

	rounds := b.alternate(
		func() sample { return b.drive(b.Connections, newestPosts(), first.process, second.process) },
		func() sample { return b.drive(b.Connections, newestPosts(), first.process) },
	)
	b.report.rate("`read` over two instances of one core each", rounds[0], rounds[1], "one instance", goal{})

	posting := func(instances ...*process) func() sample {
		return func() sample {
			t := onceEach(b.postRequests(b.share(40_000)), expectStored)
			return b.driveUntilIndexed(b.Connections, t, instances...)
		}
	}
	rounds = b.alternate(posting(first.process, second.process), posting(first.process))
	b.report.rate("`post` over two instances of one core each", rounds[0], rounds[1], "one instance", goal{})

	hangUpFirst := first.park(b.Open)
	defer hangUpFirst()
	hangUpSecond := second.park(b.Open)
	defer hangUpSecond()

	here := first.connect()
	defer here.Close()
	there := second.connect()
	defer there.Close()

	var slowest time.Duration
	for range b.share(20) {
		slowest = max(slowest, b.timeHide(here, there))
	}

	name := fmt.Sprintf("A hide reaches the other instance, slowest, with %d calls waiting on each", b.Open)
	b.report.amount(name, slowest.Seconds()*1000, "ms", atMost(1000))
}

// timeHide hides a post on one instance, and returns how long the other one still showed it.
func (b *bench) timeHide(here, there *conn) time.Duration {
	tokens := b.large.Tokens
	mark := fmt.Sprint("mark", rand.Uint64())
	id := here.call(tokens[0], "post", args{"space": "wire", "body": mark}).ID
	expectIn([]byte(there.get("/t/"+id)), mark)

	for _, flagger := range tokens[1:4] {
		here.call(flagger, "flag", args{"id": id})
	}

	hidden := time.Now()
	for strings.Contains(there.get("/t/"+id), mark) {
		expect(time.Since(hidden) < 10*time.Second, "a hidden post stayed on the other instance")
	}
	return time.Since(hidden)
}
