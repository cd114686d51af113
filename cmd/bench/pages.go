package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

func expectBytes(page []byte) func([]byte) {
	return func(answer []byte) { expect(bytes.Equal(answer, page), "a page changed while nothing was written") }
}

// expectPages unpacks one page in a hundred, since unpacking costs more than serving.
func expectPages(part string) func([]byte) {
	var seen atomic.Int64
	return func(answer []byte) {
		if seen.Add(1)%100 == 1 {
			expectIn(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(answer))))), part)
		}
	}
}

func (b *bench) pages() {
	c := b.wire.connect()
	defer c.Close()
	for _, page := range []struct{ name, path string }{
		{"Home page", "/"}, {"Space page", "/s/findings"}, {"Thread page", b.large.Threads[0].Path()},
	} {
		request := pageRequest(page.path)
		ours := func() sample {
			return b.drive(b.Connections, repeating(request, expectPages("</html>")), b.wire.process)
		}
		rounds := b.alternate(ours, b.echo(bytes.Clone(c.do(request))), func() sample { return b.whilePosting(ours) })
		b.report.rate(page.name, rounds[0], rounds[1], "Echo", atLeast(0.9))
		b.report.rate(page.name+", while 200 posts a second arrive", rounds[2], rounds[1], "Echo", atLeast(0.5))
	}

	cold := b.coldThreads()
	rounds := b.alternate(func() sample { return b.drive(b.Connections, cold(), b.wire.process) },
		b.echo(bytes.Clone(c.do(pageRequest(b.large.Threads[0].Path())))))
	b.report.rate("Thread pages of 20 posts, none asked for twice", rounds[0], rounds[1], "Echo", atLeast(0.06))
}

// coldThreads empties the caches, and then deals out the threads of twenty posts, in random order, among the rounds.
func (b *bench) coldThreads() (round func() traffic) {
	b.warm(b.large)
	b.wire.outdateCaches()
	var requests [][]byte
	for _, i := range rand.New(rand.NewPCG(b.Seed, 0)).Perm(len(b.large.Threads)) {
		requests = append(requests, pageRequest(b.large.Threads[i].Path()))
	}
	each := len(requests) / b.Rounds
	return func() traffic {
		these := requests[:each]
		requests = requests[each:]
		return onceEach(these, expectPages(fmt.Sprint(threadLength-1, " replies")))
	}
}

// outdateCaches retracts a post, after which an instance trusts nothing that it has cached.
func (w *instance) outdateCaches() {
	c := w.connect()
	defer c.Close()
	c.call(w.Tokens[0], "retract", args{"id": c.call(w.Tokens[0], "post", args{"space": "wire", "body": "Soon gone."}).ID})
}

// whilePosting runs a round beside a steady stream of posts, half of them replies.
func (b *bench) whilePosting(round func() sample) (s sample) {
	const perSecond, writers = 200, 8
	count := max(2, int(perSecond*b.Round.Seconds()))
	roots, replies := b.postRequests(count), b.replyRequests(count)
	began := time.Now()
	inParallel(writers+1, func(i int) {
		if i == writers {
			s = round()
			return
		}
		c := b.wire.connect()
		defer c.Close()
		for n := i; n < count; n += writers {
			time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / perSecond)))
			expectStored(c.do([][]byte{roots[n], replies[n]}[n%2]))
		}
	})
	expect(b.Round < time.Second || time.Since(began) < b.Round*5/4, "the posts did not keep up with %d a second", perSecond)
	return s
}

func (b *bench) search() {
	cold := b.coldThreads()
	searching := func(word string) func() sample {
		return func() sample {
			return b.drive(1, repeating(toolRequest("", "search", args{"query": word}), func(answer []byte) { expectIn(answer, word) }), b.wire.process)
		}
	}
	rounds := b.alternate(func() sample { return b.drive(1, cold(), b.wire.process) }, searching(rareWord), searching(commonWord))
	b.report.time("`search` for a rare word", rounds[1].p50, rounds[1], rounds[0].p50, "uncached thread page", atMost(10))
	b.report.time("`search` for a word in a third of all posts", rounds[2].p50, rounds[2], rounds[0].p50, "uncached thread page", atMost(50))
}
