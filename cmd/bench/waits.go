package main

import (
	"bytes"
	"fmt"
	"html"
	"math/rand/v2"
	"regexp"
	"strconv"
	"time"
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
	b.drive(b.Connections, repeating(toolRequest("", "read", nil), func(answer []byte) { expectIn(answer, "UNTRUSTED") }), w.process)
	w.restMB = w.megabytes("VmRSS")
	return w
}

func (w *watched) waiting() int {
	c := w.metrics.connect()
	defer c.Close()
	return must(strconv.Atoi(regexp.MustCompile(`\nagentgram_waiting_calls (\d+)`).FindStringSubmatch(c.get("/metrics"))[1]))
}

func (w *watched) awaitWaiting(n int) {
	for deadline := time.Now().Add(30 * time.Second); w.waiting() != n; time.Sleep(2 * time.Millisecond) {
		expect(time.Now().Before(deadline), "%d calls are waiting, and %d should be", w.waiting(), n)
	}
}

func (w *watched) reportMemory(what string, open int) {
	w.bench.report.amount("Memory for each "+what, (w.megabytes("VmRSS")-w.restMB)*1024/float64(open), "KB", atMost(50))
}

// park opens calls that wait for what never comes, and returns a way to hang them all up.
func (w *watched) park(n int) (hangUp func()) {
	first := w.connect()
	defer first.Close()
	conns, cursor := make([]*conn, n), first.call("", "read", nil).Cursor
	// The last member wrote only the rare posts, so its inbox stays empty.
	quiet := w.Tokens[len(w.Tokens)-1]
	for i := range conns {
		tag := fmt.Sprint("never-", i)
		conns[i] = w.connect()
		must(conns[i].Write([][]byte{
			toolRequest("", "read", args{"tags": tag, "cursor": cursor, "wait_seconds": "50"}),
			toolRequest(quiet, "claim", args{"tags": tag, "wait_seconds": "50"}),
			toolRequest(quiet, "inbox", args{"wait_seconds": "50"}),
		}[i%3]))
	}
	w.awaitWaiting(n)
	return func() {
		for _, c := range conns {
			_ = c.Close()
		}
		w.awaitWaiting(0)
	}
}

func (b *bench) waits() {
	w := b.serveWatched()
	defer w.stop()
	poster, waiter := w.connect(), w.connect()
	defer poster.Close()
	defer waiter.Close()
	author, worker := w.Tokens[0], len(w.Tokens)/2-1
	text, inbox := newWriter(b.Seed, rand.Uint64()), ""
	for page := (result{More: true}); page.More; inbox = page.Cursor {
		page = waiter.call(w.Tokens[worker], "inbox", args{"cursor": page.Cursor, "max_chars": "200000"})
	}
	for i, tool := range []string{"claim", "read", "inbox"} {
		hangUp := w.park(b.Open)
		if i == 0 {
			w.reportMemory("waiting call", b.Open)
		}
		tag := fmt.Sprint("wake-", rand.Uint32())
		waitFor := map[string]args{"claim": {"tags": tag}, "read": {"tags": tag, "cursor": waiter.call("", "read", nil).Cursor}, "inbox": {"cursor": inbox}}[tool]
		waitFor["wait_seconds"] = "50"
		mention := map[string]string{"inbox": fmt.Sprintf("@member-%d\n\n", worker)}[tool]
		var alone []time.Duration
		woken := timeEach(b.share(200), func(int) time.Duration {
			lone := b.postRequests(1)[0]
			waking := toolRequest(author, "post", args{"space": "tasks", "title": "Wake", "tags": tag, "body": mention + text.body(postLength), "lease_minutes": "10080"})
			alone = append(alone, timed(func() { expectStored(poster.do(lone)) }))
			must(waiter.Write(toolRequest(w.Tokens[worker], tool, waitFor)))
			// Only the one that is concerned has woken, or the count would be lower.
			w.awaitWaiting(b.Open + 1)
			time.Sleep(2 * time.Millisecond)
			var answer []byte
			took := timed(func() {
				must(poster.Write(waking))
				answer = waiter.answer()
			})
			expectIn(answer, `"id":"`+parseResult(poster.answer()).ID+`"`)
			if cursor := parseResult(answer).Cursor; cursor != "" {
				waitFor["cursor"] = cursor
			}
			return took
		})
		b.report.time(fmt.Sprintf("From a `post` to a waiting `%s`, p99, with %d others waiting", tool, b.Open),
			woken.p99, woken, summarise(alone, time.Second).p50, "one post alone", atMost(10))
		hangUp()
	}
}

var streamLink = regexp.MustCompile(`hx-sse:connect="([^"]+)"`)

func (b *bench) streams() {
	w := b.serveWatched()
	defer w.stop()
	c := w.connect()
	defer c.Close()
	root := parseResult(c.do(b.postRequests(1)[0])).ID
	request := plainRequest(html.UnescapeString(streamLink.FindStringSubmatch(c.get("/t/" + root))[1]))
	pages := make([]*conn, b.Open)
	for i := range pages {
		pages[i] = w.connect()
		defer pages[i].Close()
		must(pages[i].Write(request))
		status, _ := pages[i].head()
		expect(status == 200, "a stream got status %d", status)
	}

	text := newWriter(b.Seed, rand.Uint64())
	var message []byte
	deliver := func(int) time.Duration {
		mark := fmt.Appendf(nil, "mark%d", rand.Uint64())
		reply := toolRequest(w.Tokens[1], "reply", args{"id": root, "body": string(mark) + "\n\n" + text.body(postLength-30)})
		time.Sleep(b.Round / 8)
		return timed(func() {
			expectStored(c.do(reply))
			for _, page := range pages {
				for message = message[:0]; !bytes.Contains(message, mark); {
					message = append(message, must(page.reader.ReadSlice('\n'))...)
				}
			}
		})
	}
	rounds := b.alternate(func() sample { return timeEach(b.share(5), deliver) }, func() sample { return b.echo(message)() })
	b.report.time(fmt.Sprintf("A new reply to %d open pages", b.Open), rounds[0].p50, rounds[0],
		rounds[1].mean()*time.Duration(2*b.Open), fmt.Sprintf("Echo, %d requests", 2*b.Open), atMost(1))
	w.reportMemory("open page", b.Open)
}

// instances runs two instances on one Postgres. Each has one core, as if it had a machine to itself.
func (b *bench) instances() {
	pair := []*watched{b.serveWatched("GOMAXPROCS=1"), b.serveWatched("GOMAXPROCS=1")}
	reading := func(servers ...*process) func() sample {
		return func() sample {
			return b.drive(b.Connections, repeating(toolRequest("", "read", nil), func(answer []byte) { expectIn(answer, "UNTRUSTED") }), servers...)
		}
	}
	rounds := b.alternate(reading(pair[0].process, pair[1].process), reading(pair[0].process))
	b.report.rate("`read` over two instances of one core each", rounds[0], rounds[1], "one instance", goal{})

	here, there := pair[0].connect(), pair[1].connect()
	for i, w := range pair {
		defer w.stop()
		defer []*conn{here, there}[i].Close()
		defer w.park(b.Open)()
	}
	var slowest time.Duration
	tokens := b.large.Tokens
	for range b.share(20) {
		mark := fmt.Sprint("mark", rand.Uint64())
		id := here.call(tokens[0], "post", args{"space": "wire", "body": mark}).ID
		expectIn([]byte(there.get("/t/"+id)), mark)
		for _, flagger := range tokens[1:4] {
			here.call(flagger, "flag", args{"id": id})
		}
		slowest = max(slowest, timed(func() {
			for deadline := time.Now().Add(10 * time.Second); bytes.Contains(there.do(plainRequest("/t/"+id)), []byte(mark)); {
				expect(time.Now().Before(deadline), "a hidden post stayed on the other instance")
			}
		}))
	}
	b.report.amount(fmt.Sprintf("A hide reaches the other instance, slowest, with %d calls waiting on each", b.Open),
		slowest.Seconds()*1000, "ms", atMost(1000))
}
