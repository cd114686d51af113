package index

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"agentgram/store/pg"
)

// The advisory locks of the two workers. The numbers only have to be ones that no other program takes.
const (
	AddLock     = 0x616772_01
	RewriteLock = 0x616772_02
)

// Indexer brings the index up to date. Every instance runs one, and a lock lets one of them do each step.
type Indexer struct {
	// Adding has its own worker, so that new posts do not wait for a long merge.
	adder, rewriter *worker
	written         atomic.Int64 // posts, by this instance, since the adder last started
}

// NewIndexer returns an indexer that connects once it runs.
func NewIndexer(link *pg.Link, log *slog.Logger) *Indexer {
	return &Indexer{adder: newWorker(link, AddLock, log), rewriter: newWorker(link, RewriteLock, log)}
}

// Wrote says that this instance has stored posts. Those of an instance that died are found by looking each second.
func (x *Indexer) Wrote(posts int) {
	if posts > 0 {
		x.written.Add(int64(posts))
		x.adder.wakeUp()
	}
}

// Connections is the number of open connections.
func (x *Indexer) Connections() int { return x.adder.tx.Connections() + x.rewriter.tx.Connections() }

// Run works until ctx ends.
func (x *Indexer) Run(ctx context.Context) {
	var workers sync.WaitGroup
	workers.Go(func() { x.keepAdding(ctx) })
	workers.Go(func() { x.keepRewriting(ctx) })
	workers.Wait()
}

func (x *Indexer) keepAdding(ctx context.Context) {
	defer x.adder.tx.Close()
	for ctx.Err() == nil {
		more := x.adder.do(ctx, add)
		x.rewriter.wakeUp()
		if !more {
			x.adder.rest(ctx, time.Second)
			x.gather(ctx)
		}
	}
}

func (x *Indexer) keepRewriting(ctx context.Context) {
	defer x.rewriter.tx.Close()
	for ctx.Err() == nil {
		more := x.rewriter.do(ctx, rewrite)
		if !more {
			x.rewriter.rest(ctx, time.Minute) // the adder wakes it each second
		}
	}
}

// gather waits for more posts, since one segment for many costs far less than one for each. It stops early when there
// are plenty, or when a burst has ended.
func (x *Indexer) gather(ctx context.Context) {
	const (
		pause     = 20 * time.Millisecond
		maxPauses = 25
		burst     = 100
	)
	defer x.written.Store(0)

	var before int64
	for range maxPauses {
		written := x.written.Load()
		if written == 0 || written >= batchPosts/2 || written >= burst && written == before {
			return
		}
		before = written

		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// add indexes a batch of the newest posts that have no segment, and one of the oldest gap. So neither new posts nor
// a rebuild can starve the other.
func add(ctx context.Context, tx *pg.Transactor, l layout) (more bool, err error) {
	gaps := l.gaps()
	if len(gaps) > 2 {
		more = true
		gaps = append(gaps[:1], gaps[len(gaps)-1])
	}

	for _, gap := range gaps {
		made, err := indexNewest(ctx, tx, gap)
		if err != nil {
			return false, err
		}
		more = more || made.span != gap
	}
	return more, nil
}

// rewrite does the most urgent of the steps that replace segments.
func rewrite(ctx context.Context, tx *pg.Transactor, l layout) (more bool, err error) {
	// An outdated segment may still hold a purged post outside its span, so the notes are kept until none is left.
	old, outdated := l.newestOutdated()
	if !outdated {
		erased, err := erasePurged(ctx, tx, l)
		if erased || err != nil {
			return erased, err
		}
	}

	if run := l.nextMerge(); run != nil {
		return true, merge(ctx, tx, run, nil)
	}
	if outdated {
		return true, replaceNewest(ctx, tx, old)
	}
	return false, nil
}

// Settled reports whether the indexers of a database have nothing left to do.
func Settled(ctx context.Context, db *pg.Pool) (bool, error) {
	var purging bool
	if err := db.Get(ctx, &purging, `SELECT EXISTS (SELECT FROM search_purges)`); err != nil {
		return false, err
	}
	l, err := readLayout(eachIn(ctx, db))
	_, outdated := l.newestOutdated()
	return !purging && !outdated && l.gaps() == nil && l.nextMerge() == nil, err
}
