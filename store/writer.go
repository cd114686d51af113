package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/lib/pq"

	"agentgram/internal/wire"
)

// Do runs one command, and returns once its commit is durable and this instance has seen its events.
// A refusal is a *wire.Error, and has stored nothing. After any other error the outcome is unknown,
// and the command's answer fields must not be read.
func (s *Store) Do(ctx context.Context, command wire.Command) error {
	if err := command.Clean(s.policy); err != nil {
		return err
	}
	if drafter, ok := command.(wire.Drafter); ok {
		for _, draft := range drafter.Drafts() {
			if err := s.prepare(draft); err != nil {
				return err
			}
		}
	}

	if err := s.run(ctx, command); err != nil {
		return err
	}
	if starter, ok := command.(wire.CleanupStarter); ok {
		s.startCleanups(ctx, starter.CleansUp())
	}
	return nil
}

// run queues a command as often as it takes.
func (s *Store) run(ctx context.Context, command wire.Command) error {
	for {
		_, err := s.writer.do(ctx, command)
		if errors.Is(err, wire.ErrLookAgain) {
			continue
		}

		piecemeal, ok := command.(wire.Piecemeal)
		if err != nil || !ok || !piecemeal.Continue() {
			return err
		}
	}
}

type writeCall = call[wire.Command, struct{}]

var errRuleFailed = errors.New("a rule panicked")

// write commits a batch. If one command's data brought it down, each is tried alone, so that the
// others do not suffer for it.
func (s *Store) write(batch []*writeCall) {
	err := s.commit(batch)
	if err == nil {
		return
	}

	if len(batch) > 1 && blamesData(err) {
		for i := range batch {
			s.write(batch[i : i+1])
		}
		return
	}
	for _, c := range batch {
		c.err = err
	}
}

// blamesData tells an error that one command can have caused from one of the database as a whole.
func blamesData(err error) bool {
	const (
		dataException       = "22"
		constraintViolation = "23"
		pastLimit           = "54"
	)
	if failure := pq.As(err); failure != nil {
		class := failure.Code.Class()
		return class == dataException || class == constraintViolation || class == pastLimit
	}
	return errors.Is(err, errRuleFailed)
}

// commit runs a batch in one transaction, under the log's lock, and then announces its events.
func (s *Store) commit(batch []*writeCall) error {
	began := time.Now()
	seen := s.furthestSeen() // before the lock, so that the log can only be as long or longer
	var head wire.Head
	if err := s.writes.Begin(scanHead(&head), selectHead+` FOR UPDATE`); err != nil {
		return fmt.Errorf("lock the log: %w", err)
	}

	ledger := wire.NewLedger(s.Now(), head, s.policy)
	ledger.LeapIfBehind(seen)
	changes, err := s.apply(ledger, batch)
	if err != nil {
		return errors.Join(err, s.writes.Rollback())
	}
	if err := s.writes.Commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}

	s.indexer.Wrote(len(changes.NewPosts))
	s.presence.noteBatch(changes, s.Now())
	if ledger.Head.Leap != head.Leap {
		s.log.Warn("the database has gone back in time, by a restore or a failover; ids go on past those that it lost",
			"last_post_kept", head.LastPost, "last_post_now", ledger.Head.LastPost)
	}
	if len(changes.Events) > 0 {
		alone := head.Seq == s.written.Seq && head.At.Equal(s.written.At)
		s.written = ledger.Head
		s.announce(Commit{Events: changes.Events, CompleteAt: began, FollowsOwn: alone})
	}
	return nil
}

// apply loads what the commands need, runs their rules and saves what they changed.
func (s *Store) apply(ledger *wire.Ledger, batch []*writeCall) (_ *wire.Changes, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errRuleFailed, cause, debug.Stack())
		}
	}()

	if err := s.followClock(ledger); err != nil {
		return nil, fmt.Errorf("follow the clock: %w", err)
	}

	var needs wire.Needs
	for _, c := range batch {
		c.in.Needs(&needs)
	}
	l := loader{tx: s.writes, ledger: ledger, needs: &needs, commands: len(batch)}
	if err := l.load(); err != nil {
		return nil, fmt.Errorf("load a batch: %w", err)
	}

	ledger.EndLeases()
	for _, c := range batch {
		// A caller that has left gets nothing done in its name.
		c.err = context.Cause(c.ctx)
		if c.err == nil {
			c.err = c.in.Apply(ledger)
		}
	}

	changes := ledger.Close()
	return changes, describe("save a batch", save(s.writes, ledger.Head, changes))
}
