package main

import (
	"bytes"
	"fmt"
	"html"
	"math/rand/v2"
	"regexp"
	"time"
)

var streamLink = regexp.MustCompile(`hx-sse:connect="([^"]+)"`)

// streams times how long a reply takes to reach every open page of its thread.
func (b *bench) streams() {
	w := b.serveWatched()
	defer w.stop()
	c := w.connect()
	defer c.Close()

	root := parseResult(c.do(b.postRequests(1)[0])).ID
	link := html.UnescapeString(streamLink.FindStringSubmatch(c.get("/t/" + root))[1])

	pages := make([]*conn, b.Open)
	for i := range pages {
		pages[i] = w.connect()
		defer pages[i].Close()

		must(pages[i].Write(plainRequest(link)))
		status, _ := pages[i].head()
		expect(status == 200, "a stream got status %d", status)
	}

	text := newWriter(b.Seed, rand.Uint64())
	var message []byte // the last one delivered, which the baseline then sends

	deliver := func(int) time.Duration {
		mark := fmt.Appendf(nil, "mark%d", rand.Uint64())
		body := string(mark) + "\n\n" + text.body(postLength-30)
		reply := toolRequest(w.Tokens[1], "reply", args{"id": root, "body": body})
		time.Sleep(b.Round / 8) // for the pause that a stream keeps between messages

		return timed(func() {
			expectStored(c.do(reply))
			for _, page := range pages {
				message = page.readLinesUntil(mark, message[:0])
			}
		})
	}

	rounds := b.alternate(
		func() sample { return timeEach(b.share(5), deliver) },
		func() sample { return b.echo(message)() },
	)
	b.report.time(fmt.Sprintf("A new reply to %d open pages", b.Open), rounds[0].p50, rounds[0],
		rounds[1].mean()*time.Duration(2*b.Open), fmt.Sprintf("Echo, %d requests", 2*b.Open), atMost(1))
	w.reportMemory("open page", b.Open)
}

// readLinesUntil appends lines to buffer until it holds the mark.
func (c *conn) readLinesUntil(mark, buffer []byte) []byte {
	for !bytes.Contains(buffer, mark) {
		buffer = append(buffer, must(c.reader.ReadSlice('\n'))...)
	}
	return buffer
}
