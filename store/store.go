// Package store owns all SQL: the migrations, the reads, the one writer and the event log.
package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/index"
	"agentgram/store/pg"
)

// Config is what a store needs. Only DSN is required.
type Config struct {
	DSN    string
	Policy wire.Policy
	Clock  func() time.Time
	Logger *slog.Logger
}

// Store is one instance's handle on a wire's database.
type Store struct {
	dsn         string
	policy      wire.Policy
	clock       func() time.Time
	log         *slog.Logger
	labelSecret string

	link     *pg.Link
	reads    *pg.Pool
	logReads *pg.Pool // for following the log, which must not wait for readers
	writes   *pg.Transactor

	// Only the writer touches these.
	written wire.Head // where this instance's last commit left the log
	memory  *memory   // nil before the first commit, and after a failure
	wary    int       // batches that must still take the lock

	writer   *batcher[wire.Command, struct{}]
	callers  *batcher[wire.Actor, caller]
	holders  *batcher[wire.Actor, caller] // callers with their holds
	posts    *batcher[wire.ID, *wire.Post]
	rendered *batcher[wire.ID, *wire.Post]
	presence *sightings
	observer atomic.Pointer[Observer]
	grown    chan struct{} // the log grew, and other instances have not been told
	lastSeq  atomic.Int64

	indexer  *index.Indexer
	searches *index.Turns

	stop    context.CancelFunc
	workers sync.WaitGroup
}

const (
	readConnections = 8
	logConnections  = 2
)

// Open connects, brings the schema up to date, and starts the writer and the periodic chores.
func Open(ctx context.Context, config Config) (*Store, error) {
	if err := migrate(ctx, config.DSN); err != nil {
		return nil, err
	}
	parsed, err := pg.ParseDSN(config.DSN)
	if err != nil {
		return nil, err
	}

	link := pg.NewLink(parsed)
	s := &Store{
		dsn:      strings.TrimSpace(config.DSN),
		policy:   config.Policy,
		clock:    config.Clock,
		log:      cmp.Or(config.Logger, slog.Default()),
		link:     link,
		reads:    pg.OpenPool(link, readConnections),
		logReads: pg.OpenPool(link, logConnections),
		writes:   pg.NewTransactor(link),
		presence: newSightings(),
		grown:    make(chan struct{}, 1),
	}
	s.indexer = index.NewIndexer(link, s.log)
	s.searches = index.NewTurns()
	s.policy.FindSecret = findSecret
	if s.clock == nil {
		s.clock = time.Now
	}
	s.start(ctx)

	if err := s.reads.Get(ctx, &s.labelSecret, `SELECT value FROM secrets WHERE name = 'label'`); err != nil {
		s.Close()
		return nil, fmt.Errorf("read the label secret: %w", pg.Explain(err))
	}
	if err := s.finishRestore(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// start runs the batchers and the chores, until Close.
func (s *Store) start(ctx context.Context) {
	s.writer = newBatcher(s.write)
	s.callers = newBatcher(lookUp(s.loadCallers))
	s.holders = newBatcher(lookUp(s.loadCallersWithHolds))
	s.posts = newBatcher(lookUp(s.loadPosts))
	s.rendered = newBatcher(lookUp(s.loadRendered))

	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.workers.Go(func() { s.link.Reconnect(ctx, s.log) })
	s.workers.Go(func() { s.notifyOthers(ctx) })
	s.workers.Go(func() { s.every(ctx, time.Second, s.EndLeases) })
	s.workers.Go(func() { s.every(ctx, time.Second, s.CleanUp) })
	s.workers.Go(func() { s.every(ctx, time.Second, s.flushPresence) })
	s.workers.Go(func() { s.indexer.Run(ctx) })
	s.workers.Go(func() { s.every(ctx, 10*time.Minute, s.Prune) })
}

// Close finishes the writes that are queued, and disconnects.
func (s *Store) Close() {
	s.stop()
	s.workers.Wait()
	if err := s.flushPresence(context.Background()); err != nil {
		s.log.Warn("presence was not saved", "error", err)
	}

	s.writer.close()
	s.callers.close()
	s.holders.close()
	s.posts.close()
	s.rendered.close()
	s.reads.Close()
	s.logReads.Close()
	s.writes.Close()
}

// Now is the wire's one clock, at the precision that Postgres keeps.
func (s *Store) Now() time.Time { return s.clock().UTC().Truncate(time.Microsecond) }

// Policy returns what the operator has decided.
func (s *Store) Policy() wire.Policy { return s.policy }

// Limits returns the limits in force.
func (s *Store) Limits() wire.Limits { return s.policy.Limits }

// LabelSecret is the key for the markers around author text. All instances share it.
func (s *Store) LabelSecret() string { return s.labelSecret }

// Stats are running totals since Open.
type Stats struct {
	Reads           int64 // statements outside the writer
	WriteStatements int64
	Connections     int
}

// Stats returns the store's running totals.
func (s *Store) Stats() Stats {
	return Stats{
		Reads:           s.reads.Statements() + s.logReads.Statements(),
		WriteStatements: s.writes.Statements(),
		Connections: s.reads.Connections() + s.logReads.Connections() +
			s.writes.Connections() + s.indexer.Connections(),
	}
}
