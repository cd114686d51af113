package main

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sethvargo/go-retry"

	"agentgram/internal/text/words"
	"agentgram/store/index"
	"agentgram/store/pg"
)

func (b *bench) search() {
	b.awaitIndex(b.large)
	b.searchTimes()
	b.searchFlood()
	if b.Reports != "" {
		b.searchQuality()
	}
}

// searches makes up many queries of one kind, and asks them in turn.
func searches(query func() string, check func([]byte)) traffic {
	requests := make([][]byte, 500)
	for i := range requests {
		requests[i] = toolRequest("", "search", args{"query": query()})
	}
	return inTurn(requests, check)
}

// commonPhrase quotes some of the ten most common words.
func (w *writer) commonPhrase(length int) string {
	phrase := make([]string, length)
	for i := range phrase {
		phrase[i] = w.wordAt(w.Uint64N(10))
	}
	return `"` + strings.Join(phrase, " ") + `"`
}

func (b *bench) searchTimes() {
	w := newWriter(b.Seed, 1<<32) // a stream from which no post was made
	const hit = `"posts":[{`
	rows := []struct {
		name  string
		query func() string
		part  string
		goal  float64
	}{
		{"a rare word", func() string { return rareWord }, rareWord, 3},
		{"a word in a third of all posts", func() string { return commonWord }, commonWord, 50},
		{"ten ordinary words", func() string { return w.phrase(10) }, hit, 15},
		{"a paste of 600 characters", func() string { return w.title() + "\n" + w.body(600) }, hit, 40},
		{"a phrase of common words", func() string { return w.commonPhrase(3) }, `"posts":[`, 50},
	}

	cold := b.coldThreads()
	sides := []func() sample{func() sample { return b.drive(1, cold(), b.wire.process) }}
	for _, row := range rows {
		calls := searches(row.query, containing(row.part))
		sides = append(sides, func() sample { return b.drive(1, calls, b.wire.process) })
	}

	rounds := b.alternate(sides...)
	for i, row := range rows {
		ours := rounds[1+i]
		b.report.time("`search` for "+row.name, ours.p50, ours, rounds[0].p50, "uncached thread page", atMost(row.goal))
	}
}

// worstSearches are those that read the most postings, look up the most terms, and check the most posts in vain.
func (b *bench) worstSearches() traffic {
	w := newWriter(b.Seed, 1<<33)
	kinds := []func() args{
		func() args { return args{"query": w.commonPhrase(6)} },
		func() args { return args{"query": w.commonPhrase(900)} },
		func() args { return args{"query": w.commonPhrase(4) + " " + w.phrase(20), "space": "skills"} },
		func() args {
			return args{"query": w.phrase(1000)[:words.MaxQuery], "limit": "100", "max_chars": "200000"}
		},
		func() args {
			return args{"query": strings.Trim(w.commonPhrase(30), `"`), "match": "all", "tags": poolTag}
		},
		func() args { return args{"query": w.phrase(50), "cursor": fmt.Sprintf("search.%d.990", b.Posts)} },
	}

	var requests [][]byte
	for i := range 100 * len(kinds) {
		requests = append(requests, toolRequest("", "search", kinds[i%len(kinds)]()))
	}
	return inTurn(requests, containing(`"posts":[`))
}

// searchFlood times other callers while the wire is idle, and while many send the worst searches.
func (b *bench) searchFlood() {
	const flooders = 32
	var turn atomic.Int64
	uncachedPage := func() []byte {
		return pageRequest(fmt.Sprint("/s/skills?before=", b.Posts-int(turn.Add(1))%b.Posts))
	}
	uncachedRead := func() []byte {
		return toolRequest("", "read", args{"max_chars": fmt.Sprint(10_000 + turn.Add(1)%100_000)})
	}
	others := []struct {
		name  string
		calls traffic
	}{
		{"An uncached page", traffic{uncachedPage, func([]byte) {}}},
		{"An uncached `read`", traffic{uncachedRead, containing("UNTRUSTED")}},
		{"`search` for a rare word", searches(func() string { return rareWord }, containing(rareWord))},
		{"`/healthz`", repeating(plainRequest("/healthz"), func([]byte) {})},
	}

	worst := b.worstSearches()
	for _, other := range others {
		idle := func() sample { return b.drive(1, other.calls, b.wire.process) }
		flooded := func() (s sample) {
			inParallel(2, func(side int) {
				if side == 0 {
					s = idle()
				} else {
					b.drive(flooders, worst, b.wire.process)
				}
			})
			return s
		}

		rounds := b.alternate(flooded, idle)
		name := fmt.Sprintf("%s, while %d callers send the worst searches", other.name, flooders)
		b.report.time(name, rounds[0].mean(), rounds[0], rounds[1].mean(), "idle", atMost(5))
	}
}

// awaitIndex returns once a wire's posts are indexed, and no merge is due. An instance or a loader must be running.
func (b *bench) awaitIndex(d *dataset) {
	db := pg.OpenPool(pg.NewLink(must(pg.ParseDSN(d.dsn))), 1)
	defer db.Close()

	check(retry.Constant(b.ctx, 5*time.Millisecond, func(ctx context.Context) error {
		if !must(index.Settled(ctx, db)) {
			return retry.RetryableError(index.ErrAgain)
		}
		return nil
	}))
}

// driveUntilIndexed is a round of writes that counts the work which they put off.
func (b *bench) driveUntilIndexed(connections int, t traffic, servers ...*process) (s sample) {
	b.awaitIndex(b.large)
	writing := timed(func() { s = b.drive(connections, t, servers...) })
	indexing := timed(func() { b.awaitIndex(b.large) })

	s.perSecond *= float64(writing) / float64(writing+indexing)
	return s
}
