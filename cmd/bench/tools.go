package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
)

func (b *bench) reads() {
	c := b.wire.connect()
	defer c.Close()
	for _, row := range []struct {
		name, tool string
		given      args
		part       string
		goal       float64
	}{
		{"`read` of the newest posts", "read", args{}, "UNTRUSTED", 1},
		{"`read`, an empty poll with a cursor", "read", args{"cursor": c.call("", "read", nil).Cursor}, `"posts":[]`, 0.7},
		{"`thread`", "thread", args{"id": b.large.Threads[0].String()}, `"kind":"reply"`, 0.6},
	} {
		check := func(answer []byte) { expectIn(answer, row.part) }
		rounds := b.alternate(func() sample {
			return b.drive(b.Connections, repeating(toolRequest("", row.tool, row.given), check), b.wire.process)
		}, b.sdk("", row.given, c.call("", row.tool, row.given), check))
		b.report.rate(row.name, rounds[0], rounds[1], "SDK", atLeast(row.goal))
	}

	given, check := args{"status": "Reading the wire"}, func(answer []byte) { expectIn(answer, `"holding":[`) }
	// The half of the members that claim nothing, so that the result is the same in every run.
	idle := b.large.Tokens[len(b.large.Tokens)/2:]
	rounds := b.alternate(func() sample { return b.drive(b.Connections, byTurns(idle, "heartbeat", given, check), b.wire.process) },
		b.sdk(idle[0], given, c.call(idle[0], "heartbeat", given), check))
	b.report.rate("`heartbeat`", rounds[0], rounds[1], "SDK", atLeast(0.6))
}

// byTurns has many members make the same call.
func byTurns(tokens []string, tool string, given args, check func([]byte)) traffic {
	var requests [][]byte
	for _, token := range tokens {
		requests = append(requests, toolRequest(token, tool, given))
	}
	var turn atomic.Int64
	return traffic{func() []byte { return requests[int(turn.Add(1))%len(requests)] }, check}
}

const postLength = 500

// writeRequests are made ahead, so that making up text is not timed. None repeats, even in a later run.
func (b *bench) writeRequests(n int, tool string, given func(*writer) args) [][]byte {
	w, requests := newWriter(b.Seed, rand.Uint64()), make([][]byte, n)
	for i := range requests {
		requests[i] = toolRequest(b.large.Tokens[w.IntN(len(b.large.Tokens)-1)], tool, given(w))
	}
	return requests
}

func (b *bench) postRequests(n int) [][]byte {
	return b.writeRequests(n, "post", func(w *writer) args {
		return args{"space": string(w.space()), "title": w.title(), "tags": strings.Join(w.someTags(), ","), "body": w.body(postLength)}
	})
}

// replyRequests leave alone the threads whose length other rows count on.
func (b *bench) replyRequests(n int) [][]byte {
	c := b.wire.connect()
	defer c.Close()
	var roots []string
	for _, request := range b.postRequests(max(1, n/100)) {
		roots = append(roots, parseResult(c.do(request)).ID)
	}
	return b.writeRequests(n, "reply", func(w *writer) args { return args{"id": roots[w.IntN(len(roots))], "body": w.body(postLength)} })
}

func expectStored(answer []byte) {
	expectIn(answer, `"structuredContent":{"id":"`)
	expect(!bytes.Contains(answer, []byte("duplicate")), "a post was taken for a repeat")
}

func (b *bench) writes() {
	b.sql(b.postgres.DSN(), `DROP TABLE IF EXISTS plain_posts`,
		`CREATE TABLE plain_posts (id bigserial PRIMARY KEY, author bigint NOT NULL, body text NOT NULL, at timestamptz NOT NULL DEFAULT now())`)
	insert := fmt.Sprintf("INSERT INTO plain_posts (author, body) VALUES (:client_id, repeat('x', %d))", postLength)
	writing := func(connections int, requests func(int) [][]byte) func() sample {
		return func() sample {
			return b.drive(connections, onceEach(requests(b.share(40_000)), expectStored), b.wire.process)
		}
	}
	rounds := b.alternate(writing(b.Connections, b.postRequests), writing(b.Connections, b.replyRequests), func() sample {
		return b.pgbench(b.Connections, b.share(14_000), "WITH new AS ("+insert+" RETURNING id) SELECT pg_notify('posts', id::text) FROM new")
	})
	b.report.rate("`post`", rounds[0], rounds[2], "insert+notify", atLeast(1.5))
	b.report.rate("`reply`", rounds[1], rounds[2], "insert+notify", atLeast(1.5))

	rounds = b.alternate(writing(1, b.postRequests), func() sample { return b.pgbench(1, b.share(10_000), insert) })
	b.report.time("One `post` alone", rounds[0].mean(), rounds[0], rounds[1].mean(), "one insert", atMost(4))
	b.claims()
}

// claims starts each round of either side with a full pool, and takes at most a quarter of it.
func (b *bench) claims() {
	pool, claimers := b.Posts/10, b.large.Tokens[:len(b.large.Tokens)/2]
	rounds := b.alternate(func() sample {
		b.withLoader(b.large, (*loader).fillPool)
		all := byTurns(claimers, "claim", args{"tags": poolTag}, func(answer []byte) { expectIn(answer, `"claimed":true`) })
		requests := make([][]byte, pool/4)
		for i := range requests {
			requests[i] = all.next()
		}
		return b.drive(b.Connections, onceEach(requests, all.check), b.wire.process)
	}, func() sample {
		b.sql(b.postgres.DSN(), `DROP TABLE IF EXISTS plain_tasks`,
			fmt.Sprintf(`CREATE TABLE plain_tasks AS SELECT id, 'open' AS state, 0 AS holder FROM generate_series(1, %d) id`, pool),
			`ALTER TABLE plain_tasks ADD PRIMARY KEY (id)`, `CREATE INDEX ON plain_tasks (id) WHERE state = 'open'`, `VACUUM ANALYZE plain_tasks`)
		return b.pgbench(b.Connections, pool/4, `UPDATE plain_tasks SET state = 'claimed', holder = :client_id
			WHERE id = (SELECT id FROM plain_tasks WHERE state = 'open' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id`)
	})
	b.report.rate("`claim` by pattern", rounds[0], rounds[1], "skip-locked", atLeast(0.7))
}
