package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// waits times how soon a post wakes the one call that waits for it, among thousands that do not.
func (b *bench) waits() {
	w := b.serveWatched()
	defer w.stop()

	for i, tool := range []string{"claim", "read", "inbox"} {
		hangUp := w.park(b.Open)
		if i == 0 {
			w.reportMemory("waiting call", b.Open)
		}
		b.wakeUps(w, tool)
		hangUp()
	}
}

func (b *bench) wakeUps(w *watched, tool string) {
	poster := w.connect()
	defer poster.Close()
	waiter := w.connect()
	defer waiter.Close()

	worker := len(w.Tokens)/2 - 1
	tag := fmt.Sprint("wake-", rand.Uint32())
	wait := args{"wait_seconds": "50"}
	mention := ""

	switch tool {
	case "claim":
		wait["tags"] = tag
	case "read":
		wait["tags"] = tag
		wait["cursor"] = waiter.call("", "read", nil).Cursor
	case "inbox":
		wait["cursor"] = endOfInbox(waiter, w.Tokens[worker])
		mention = fmt.Sprintf("@member-%d\n\n", worker)
	}

	text := newWriter(b.Seed, rand.Uint64())
	var alone []time.Duration

	woken := timeEach(b.share(200), func(int) time.Duration {
		plainPost := b.postRequests(1)[0]
		wakingPost := toolRequest(w.Tokens[0], "post", args{
			"space":         "tasks",
			"title":         "Wake",
			"tags":          tag,
			"body":          mention + text.body(postLength),
			"lease_minutes": "10080",
		})
		alone = append(alone, timed(func() { expectStored(poster.do(plainPost)) }))

		// The count also shows that the last post woke none of the others.
		must(waiter.Write(toolRequest(w.Tokens[worker], tool, wait)))
		w.awaitWaiting(b.Open + 1)
		time.Sleep(2 * time.Millisecond) // for the instance to fall idle after serving its metrics

		var answer []byte
		took := timed(func() {
			must(poster.Write(wakingPost))
			answer = waiter.answer()
		})

		expectIn(answer, `"id":"`+parseResult(poster.answer()).ID+`"`)
		if cursor := parseResult(answer).Cursor; cursor != "" {
			wait["cursor"] = cursor
		}
		return took
	})

	name := fmt.Sprintf("From a `post` to a waiting `%s`, p99, with %d others waiting", tool, b.Open)
	b.report.time(name, woken.p99, woken, summarise(alone, time.Second).p50, "one post alone", atMost(10))
}

// endOfInbox returns the cursor after a member's last notice.
func endOfInbox(c *conn, token string) string {
	page := result{More: true}
	for page.More {
		page = c.call(token, "inbox", args{"cursor": page.Cursor, "max_chars": "200000"})
	}
	return page.Cursor
}
