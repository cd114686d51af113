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
	return func(answer []byte) {
		expect(bytes.Equal(answer, page), "a page changed while nothing was written")
	}
}

// expectPages unpacks one page in a hundred, since unpacking costs more than serving.
func expectPages(part string) func([]byte) {
	var seen atomic.Int64
	return func(answer []byte) {
		if seen.Add(1)%100 == 1 {
			unpacked := must(gzip.NewReader(bytes.NewReader(answer)))
			expectIn(must(io.ReadAll(unpacked)), part)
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
		posting := func() sample { return b.whilePosting(ours) }
		rounds := b.alternate(ours, b.echoWithHeaders(page.path), b.echo(bytes.Clone(c.do(request))), posting)
		b.report.rate(page.name, rounds[0], rounds[1], "Echo, same headers", atLeast(0.9))
		b.report.rate(page.name+", against no headers", rounds[0], rounds[2], "Echo", goal{})
		b.report.rate(page.name+", while 200 posts a second arrive", rounds[3], rounds[2], "Echo", atLeast(0.5))
	}
}

func (b *bench) threads() {
	c := b.wire.connect()
	defer c.Close()
	echo := b.echo(bytes.Clone(c.do(pageRequest(b.large.Threads[0].Path()))))

	cold := b.coldThreads()
	rounds := b.alternate(func() sample { return b.drive(b.Connections, cold(), b.wire.process) }, echo)
	b.report.rate("Thread pages of 20 posts, uncached", rounds[0], rounds[1], "Echo", atLeast(0.06))
	b.report.rate("The same on their first view, which colours code", b.firstViews, rounds[1], "Echo", goal{})
}

// coldThreads empties the caches, and then deals out threads of twenty posts, in random order, among the rounds.
// All have been viewed before, or else they would make a slow baseline.
func (b *bench) coldThreads() (round func() traffic) {
	const most = 15_000

	var requests [][]byte
	for _, i := range rand.New(rand.NewPCG(b.Seed, 0)).Perm(len(b.large.Threads)) {
		requests = append(requests, pageRequest(b.large.Threads[i].Path()))
	}
	requests = requests[:min(len(requests), most)]
	whole := expectPages(fmt.Sprint(threadLength-1, " replies"))

	b.warm(b.large)
	if b.firstViews.perSecond == 0 {
		b.firstViews = b.driveFor(time.Hour, b.Connections, onceEach(requests, whole), b.wire.process)
	}
	b.wire.outdateCaches()

	each := len(requests) / b.Rounds
	return func() traffic {
		these := requests[:each]
		requests = requests[each:]
		return onceEach(these, whole)
	}
}

// outdateCaches retracts a post, after which an instance trusts nothing that it has cached.
func (w *instance) outdateCaches() {
	c := w.connect()
	defer c.Close()

	post := c.call(w.Tokens[0], "post", args{"space": "wire", "body": "Soon gone."})
	c.call(w.Tokens[0], "retract", args{"id": post.ID})
}

// whilePosting runs a round during a steady stream of posts, half of them replies.
func (b *bench) whilePosting(round func() sample) (s sample) {
	const perSecond = 200
	const writers = 8

	count := max(2, int(perSecond*b.Round.Seconds()))
	requests := b.postRequests(count)
	replies := b.replyRequests(count)
	for n := 1; n < count; n += 2 {
		requests[n] = replies[n]
	}

	began := time.Now()
	inParallel(writers+1, func(i int) {
		if i == writers {
			s = round()
			return
		}

		c := b.wire.connect()
		defer c.Close()
		for n := i; n < count; n += writers {
			due := began.Add(time.Duration(n) * time.Second / perSecond)
			time.Sleep(time.Until(due))
			expectStored(c.do(requests[n]))
		}
	})

	keptUp := b.Round < time.Second || time.Since(began) < b.Round*5/4
	expect(keptUp, "the posts did not keep up with %d a second", perSecond)
	return s
}
