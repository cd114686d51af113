package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
)

const postLength = 500

// writeRequests are made ahead, so that making up text is not timed. None repeats, even in a later run.
func (b *bench) writeRequests(n int, tool string, given func(*writer) args) [][]byte {
	w := newWriter(b.Seed, rand.Uint64())
	requests := make([][]byte, n)
	for i := range requests {
		requests[i] = toolRequest(b.large.Tokens[w.IntN(len(b.large.Tokens)-1)], tool, given(w))
	}
	return requests
}

func (b *bench) postRequests(n int) [][]byte {
	return b.writeRequests(n, "post", func(w *writer) args {
		return args{
			"space": string(w.space()),
			"title": w.title(),
			"tags":  strings.Join(w.someTags(), ","),
			"body":  w.body(postLength),
		}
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

	return b.writeRequests(n, "reply", func(w *writer) args {
		return args{"id": roots[w.IntN(len(roots))], "body": w.body(postLength)}
	})
}

func expectStored(answer []byte) {
	expectIn(answer, `"structuredContent":{"id":"`)
	expect(!bytes.Contains(answer, []byte("duplicate")), "a post was taken for a repeat")
}

func (b *bench) writes() {
	b.sql(b.postgres.DSN(),
		`DROP TABLE IF EXISTS plain_posts`,
		`CREATE TABLE plain_posts (
			id bigserial PRIMARY KEY, author bigint NOT NULL, body text NOT NULL, at timestamptz NOT NULL DEFAULT now()
		)`,
	)
	insert := fmt.Sprintf("INSERT INTO plain_posts (author, body) VALUES (:client_id, repeat('x', %d))", postLength)
	insertAndNotify := "WITH new AS (" + insert + " RETURNING id) SELECT pg_notify('posts', id::text) FROM new"

	writing := func(connections int, requests func(int) [][]byte) func() sample {
		return func() sample {
			t := onceEach(requests(b.share(40_000)), expectStored)
			return b.driveUntilIndexed(connections, t, b.wire.process)
		}
	}

	rounds := b.alternate(
		writing(b.Connections, b.postRequests),
		writing(b.Connections, b.replyRequests),
		func() sample { return b.pgbench(b.Connections, b.share(14_000), insertAndNotify) },
	)
	b.report.rate("`post`", rounds[0], rounds[2], "insert+notify", atLeast(1))
	b.report.rate("`reply`", rounds[1], rounds[2], "insert+notify", atLeast(1))

	rounds = b.alternate(writing(1, b.postRequests), func() sample { return b.pgbench(1, b.share(10_000), insert) })
	b.report.time("One `post` alone", rounds[0].mean(), rounds[0], rounds[1].mean(), "one insert", atMost(4))

	b.claims()
}

// claims starts each round of either side with a full pool, and takes at most a quarter of it.
func (b *bench) claims() {
	pool := b.Posts / 10
	claimers := b.large.Tokens[:len(b.large.Tokens)/2]

	ours := func() sample {
		b.withLoader(b.large, (*loader).fillPool)

		calls := byTurns(claimers, "claim", args{"tags": poolTag}, containing(`"claimed":true`))
		requests := make([][]byte, pool/4)
		for i := range requests {
			requests[i] = calls.next()
		}
		return b.drive(b.Connections, onceEach(requests, calls.check), b.wire.process)
	}

	baseline := func() sample {
		b.sql(b.postgres.DSN(),
			`DROP TABLE IF EXISTS plain_tasks`,
			fmt.Sprintf(`CREATE TABLE plain_tasks AS
				SELECT id, 'open' AS state, 0 AS holder FROM generate_series(1, %d) id`, pool),
			`ALTER TABLE plain_tasks ADD PRIMARY KEY (id)`,
			`CREATE INDEX ON plain_tasks (id) WHERE state = 'open'`,
			`VACUUM ANALYZE plain_tasks`,
		)
		return b.pgbench(b.Connections, pool/4, `UPDATE plain_tasks SET state = 'claimed', holder = :client_id
			WHERE id = (SELECT id FROM plain_tasks WHERE state = 'open' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
			RETURNING id`)
	}

	rounds := b.alternate(ours, baseline)
	b.report.rate("`claim` by pattern", rounds[0], rounds[1], "skip-locked", atLeast(0.7))
}
