package store

import (
	"context"
	"errors"
	"time"

	"agentgram/store/pg"
)

const maxBatch = 256

var (
	errClosed = errors.New("the store is closed")
	errSlow   = errors.New("the database did not answer in time")
)

// call is one caller's part of a batch.
type call[In, Out any] struct {
	ctx  context.Context
	in   In
	out  Out
	err  error
	done chan struct{}
}

// batcher lets concurrent callers share one piece of database work. It takes whatever is queued,
// with no timer: a lone caller never waits, and batches grow by themselves under load.
type batcher[In, Out any] struct {
	queue   chan *call[In, Out]
	closing chan struct{}
	closed  chan struct{}
}

// newBatcher starts a batcher. The work sets out or err on each call.
func newBatcher[In, Out any](work func([]*call[In, Out])) *batcher[In, Out] {
	b := &batcher[In, Out]{
		queue:   make(chan *call[In, Out], maxBatch),
		closing: make(chan struct{}),
		closed:  make(chan struct{}),
	}
	go b.run(work)
	return b
}

func (b *batcher[In, Out]) run(work func([]*call[In, Out])) {
	defer close(b.closed)
	for {
		batch := b.next()
		if len(batch) == 0 {
			return
		}

		work(batch)
		for _, c := range batch {
			close(c.done)
		}
	}
}

// next waits for a batch, and returns none once the batcher is closing and drained.
func (b *batcher[In, Out]) next() []*call[In, Out] {
	var batch []*call[In, Out]
	select {
	case first := <-b.queue:
		batch = append(batch, first)
	case <-b.closing:
	}

	for len(batch) < maxBatch && len(b.queue) > 0 {
		batch = append(batch, <-b.queue)
	}
	return batch
}

// do queues a call and waits for its answer.
func (b *batcher[In, Out]) do(ctx context.Context, in In) (out Out, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, pg.Timeout+time.Second, errSlow)
	defer cancel()

	c := &call[In, Out]{ctx: ctx, in: in, done: make(chan struct{})}
	queue := b.queue
	for {
		select {
		case queue <- c:
			queue = nil // a nil channel never takes the call again
		case <-c.done:
			return c.out, c.err
		case <-ctx.Done():
			return out, context.Cause(ctx)
		case <-b.closed:
			return out, errClosed
		}
	}
}

func (b *batcher[In, Out]) close() {
	close(b.closing)
	<-b.closed
}

// lookUp makes batch work of a query by keys. A key that it does not find gets the zero value.
func lookUp[K comparable, V any](query func(context.Context, []K) (map[K]V, error)) func([]*call[K, V]) {
	return func(batch []*call[K, V]) {
		keys := make([]K, len(batch))
		for i, c := range batch {
			keys[i] = c.in
		}

		found, err := query(context.Background(), keys)
		for _, c := range batch {
			c.out = found[c.in]
			c.err = err
		}
	}
}
