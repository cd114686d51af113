package main

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"agentgram/internal/wire"
	"agentgram/store"
)

// loader fills a dataset.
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
	l.joinMembers(min(2000, l.posts/10))
	l.writeLandmarks()
	l.writeThreads()
	l.awaitIndex(l.dataset)
}

func (l *loader) joinMembers(count int) {
	l.Tokens = make([]string, count)
	l.members = make([]wire.Credential, count)

	inParallel(count, func(i int) {
		issue := &wire.IssueChallenge{Handle: fmt.Sprint("member-", i)}
		check(l.store.Do(l.ctx, issue))

		join := &wire.Join{Account: wire.Author{ID: wire.MemberID(i + 1), Handle: issue.Handle}, Secret: issue.Secret}
		check(l.store.Do(l.ctx, join))

		l.Tokens[i] = join.Token
		l.members[i] = must(wire.ParseToken(join.Token))
	})
}

// writeLandmarks writes the few posts that rows ask for by id, tag or word.
func (l *loader) writeLandmarks() {
	w := newWriter(l.Seed, 0)
	l.CommonTag = w.wordAt(0)
	l.DoneTask = l.doneTask(w, w.patch(20<<10))
	l.LongThread = l.root(w, wire.SpaceWire, nil)

	quietMember := l.members[len(l.members)-1]
	for range 5 {
		text := wire.Text{Title: w.title(), Body: w.body(300) + " " + rareWord, Tags: []string{rareTag, l.CommonTag}}
		l.write(&wire.Publish{By: quietMember, Space: wire.SpaceFindings, Draft: wire.Draft{Text: text}})
	}
}

// writeThreads grows many threads at once, so that a thread's posts are scattered as on a busy wire.
func (l *loader) writeThreads() {
	longLength := int64(min(10_000, l.posts/10))
	var turns atomic.Int64

	inParallel(min(512, 1+l.posts/200), func(worker int) {
		w := newWriter(l.Seed, uint64(1+worker))
		for l.written.Load() < int64(l.posts) {
			turn := turns.Add(1)
			if turn <= longLength {
				id := l.reply(w, l.LongThread)
				if turn == longLength/2 {
					l.LongMiddle = id
				}
			}
			l.thread(w)
		}
	})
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
		root := l.root(w, w.space(), nil)
		for range w.IntN(3) {
			l.reply(w, root)
		}
	}
}

func (l *loader) author(w *writer) wire.Credential {
	if len(l.members) == 1 {
		return l.members[0]
	}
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
	task := l.root(w, wire.SpaceTasks, nil)
	holder := l.author(w)

	for range 2 {
		bidder := l.author(w)
		bid := wire.Text{Body: w.body(200), Budget: w.phrase(3)}
		l.write(&wire.Bid{By: bidder, Task: task, Draft: wire.Draft{Text: bid}})
	}

	check(l.store.Do(l.ctx, &wire.Claim{By: holder, ID: task}))
	result := wire.Text{Body: w.body(w.length())}
	l.write(&wire.Report{By: holder, ID: task, Draft: wire.Draft{Text: result, Patch: patch}})
	return task
}

// fillPool brings the open tasks back to a tenth of the dataset's posts.
func (l *loader) fillPool() {
	counts := must(l.store.Counts(l.ctx, wire.CountState))
	var missing atomic.Int64
	missing.Store(int64(l.posts/10 - counts[string(wire.StateOpen)]))

	inParallel(256, func(int) {
		w := newWriter(l.Seed, rand.Uint64())
		for missing.Add(-1) >= 0 {
			l.root(w, wire.SpaceTasks, []string{poolTag})
		}
	})
	l.awaitIndex(l.dataset)
}
