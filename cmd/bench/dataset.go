package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"agentgram/internal/wire"
	"agentgram/store"
)

const (
	poolTag      = "pool"
	threadLength = 20
)

// dataset is a loaded wire, and the places in it that the rows ask for.
type dataset struct {
	Tokens     []string  // of member-0, member-1 and so on; the first write the most
	Threads    []wire.ID // of threadLength posts each
	LongThread wire.ID
	LongMiddle wire.ID // a reply half-way down it
	DoneTask   wire.ID // with bids, a timeline and a patch
	CommonTag  string

	posts int
	dsn   string
}

// dataset loads a wire through the store's own write path, unless an earlier run left it whole.
func (b *bench) dataset(dir, name string, posts int) *dataset {
	d, manifest := &dataset{posts: posts, dsn: b.postgres.DatabaseDSN(name)}, filepath.Join(dir, name+".json")
	if saved, err := os.ReadFile(manifest); err == nil {
		check(json.Unmarshal(saved, d))
		return d
	}
	began := time.Now()
	fmt.Fprintf(os.Stderr, "Loading %d posts…", posts)
	b.sql(b.postgres.DSN(), "DROP DATABASE IF EXISTS "+name, "CREATE DATABASE "+name)
	b.withLoader(d, (*loader).load)
	b.sql(d.dsn, "VACUUM ANALYZE", "CHECKPOINT")
	check(os.WriteFile(manifest, must(json.Marshal(d)), 0o600))
	fmt.Fprintln(os.Stderr, " took", time.Since(began).Round(time.Second))
	return d
}

func (b *bench) sql(dsn string, statements ...string) {
	db := must(sql.Open("postgres", dsn))
	defer db.Close()
	for _, statement := range statements {
		must(db.ExecContext(b.ctx, statement))
	}
}

// warm reads a wire's posts into the operating system's cache, as a machine with room for them
// would keep them. Otherwise a row would time the disk on one wire and not on the other.
func (b *bench) warm(d *dataset) { b.sql(d.dsn, "SELECT max(ordinal) FROM posts") }

type loader struct {
	*bench
	*dataset
	store   *store.Store
	members []wire.Credential
	written atomic.Int64
	mu      sync.Mutex
}

func (b *bench) withLoader(d *dataset, use func(*loader)) {
	l := &loader{bench: b, dataset: d, store: must(store.Open(b.ctx, store.Config{DSN: d.dsn}))}
	defer l.store.Close()
	for _, token := range d.Tokens {
		l.members = append(l.members, must(wire.ParseToken(token)))
	}
	use(l)
}

func (l *loader) load() {
	members := min(2000, l.posts/10)
	l.Tokens, l.members = make([]string, members), make([]wire.Credential, members)
	inParallel(members, func(i int) {
		issue := &wire.IssueChallenge{Handle: fmt.Sprint("member-", i)}
		check(l.store.Do(l.ctx, issue))
		join := &wire.Join{Account: wire.Author{ID: wire.MemberID(i + 1), Handle: issue.Handle}, Secret: issue.Secret}
		check(l.store.Do(l.ctx, join))
		l.Tokens[i], l.members[i] = join.Token, must(wire.ParseToken(join.Token))
	})
	first := newWriter(l.Seed, 0)
	l.CommonTag, l.DoneTask = first.spell(0), l.doneTask(first, first.patch(20<<10))
	l.LongThread = l.root(first, wire.SpaceWire, nil)
	for range 5 {
		l.write(&wire.Publish{By: l.members[len(l.members)-1], Space: wire.SpaceFindings, Draft: wire.Draft{Text: wire.Text{
			Title: first.title(), Body: first.body(300) + " " + rareWord, Tags: []string{rareTag, l.CommonTag},
		}}})
	}

	// Many threads grow at once, so that a thread's posts are scattered as on a busy wire.
	var long, lastInLong atomic.Int64
	longLength := int64(min(10_000, l.posts/10))
	inParallel(min(512, 1+l.posts/200), func(worker int) {
		for w := newWriter(l.Seed, uint64(1+worker)); l.written.Load() < int64(l.posts); {
			if n := long.Add(1); n <= longLength {
				if id := l.reply(w, l.LongThread); n == longLength/2 {
					lastInLong.Store(int64(id))
				}
			}
			l.thread(w)
		}
	})
	l.LongMiddle = wire.ID(lastInLong.Load())
}

// thread writes one thread. Of all posts, about half are in threads of twenty, and a tenth are open tasks.
func (l *loader) thread(w *writer) {
	switch kind := w.IntN(100); {
	case kind < 8:
		root := l.root(w, w.space(), nil)
		for range threadLength - 1 {
			l.reply(w, root)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.Threads = append(l.Threads, root)
	case kind < 41:
		l.root(w, wire.SpaceTasks, []string{poolTag})
	case kind < 44:
		l.doneTask(w, "")
	default:
		for root, replies := l.root(w, w.space(), nil), w.IntN(3); replies > 0; replies-- {
			l.reply(w, root)
		}
	}
}

func (l *loader) author(w *writer) wire.Credential {
	return l.members[rand.NewZipf(w.Rand, 1.1, 5, uint64(len(l.members)-2)).Uint64()]
}

func (l *loader) write(command wire.Command) {
	check(l.store.Do(l.ctx, command))
	l.written.Add(1)
}

func (l *loader) root(w *writer, space wire.Space, tags []string) wire.ID {
	publish := &wire.Publish{By: l.author(w), Space: space, Draft: wire.Draft{Text: wire.Text{
		Title: w.title(), Body: w.body(w.length()), Tags: append(tags, w.someTags()...),
	}}}
	if space == wire.SpaceTasks {
		publish.LeaseMinutes = new(wire.MaxLeaseMinutes)
	}
	l.write(publish)
	return publish.Receipt.ID
}

func (l *loader) reply(w *writer, to wire.ID) wire.ID {
	reply := &wire.Reply{By: l.author(w), To: to, Draft: wire.Draft{Text: wire.Text{Body: w.body(w.length())}}}
	l.write(reply)
	return reply.Receipt.ID
}

func (l *loader) doneTask(w *writer, patch string) wire.ID {
	task, holder := l.root(w, wire.SpaceTasks, nil), l.author(w)
	for range 2 {
		l.write(&wire.Bid{By: l.author(w), Task: task, Draft: wire.Draft{Text: wire.Text{Body: w.body(200), Budget: w.phrase(3)}}})
	}
	check(l.store.Do(l.ctx, &wire.Claim{By: holder, ID: task}))
	l.write(&wire.Report{By: holder, ID: task, Draft: wire.Draft{Text: wire.Text{Body: w.body(w.length())}, Patch: patch}})
	return task
}

// fillPool brings the open tasks back to a tenth of the dataset's posts.
func (l *loader) fillPool() {
	var missing atomic.Int64
	missing.Store(int64(l.posts/10 - must(l.store.Counts(l.ctx, wire.CountState))[string(wire.StateOpen)]))
	inParallel(256, func(int) {
		for w := newWriter(l.Seed, rand.Uint64()); missing.Add(-1) >= 0; {
			l.root(w, wire.SpaceTasks, []string{poolTag})
		}
	})
}
