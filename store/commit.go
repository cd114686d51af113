package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// waryBatches is how many batches in a row must find the log as this instance left it, before the writer does
// without the lock again. So instances that write at once do not keep running their batches twice.
const waryBatches = 8

var errNeedsLock = errors.New("the batch needs the log's lock")

// attempt is one run of a batch's rules.
type attempt struct {
	began   time.Time
	before  stampedHead
	after   stampedHead
	ledger  *wire.Ledger
	guesses guesses
	changes *wire.Changes
}

// commit makes a batch durable, and then announces its events. While this instance is the only one that writes, that
// takes one statement.
func (s *Store) commit(batch []*writeCall) error {
	a, err := s.commitFromMemory(batch)
	if errors.Is(err, errNeedsLock) {
		a, err = s.commitUnderLock(batch, err)
	}
	if err != nil {
		s.memory = nil
		return err
	}

	s.memory.learn(a.ledger, a.changes, a.after)
	s.publish(a)
	return nil
}

// commitFromMemory runs a batch on what the writer remembers, and loads the rest outside a transaction. If the head
// is unmoved when the batch is saved, nobody else has written meanwhile, so all of that was true.
func (s *Store) commitFromMemory(batch []*writeCall) (*attempt, error) {
	if s.memory == nil || s.wary > 0 || !s.writes.Ready() || s.furthestSeen().Seq > s.memory.head.Seq {
		return nil, errNeedsLock
	}

	a := s.newAttempt(time.Now(), s.memory.head)
	if a.ledger.FollowClock() != 0 {
		return nil, errNeedsLock
	}

	// A rule may fail only because what it was given was out of date.
	err := s.apply(a, batch, s.memory)
	if pg.IsSlow(err) {
		return nil, err
	}
	if err != nil || needsTransaction(a.changes) {
		return nil, errNeedsLock
	}

	saved, err := s.save(a)
	switch {
	case pg.IsSlow(err):
		return nil, err
	case err != nil:
		return nil, inDoubt{err}
	case !saved:
		s.wary = waryBatches
		return nil, errNeedsLock
	}
	return a, nil
}

// inDoubt is the failure of a statement that may have committed all the same, as when its connection broke.
type inDoubt struct{ error }

func (inDoubt) Is(target error) bool { return target == errNeedsLock }

// commitUnderLock runs a batch in a transaction that begins with the log's lock. why is the end of the try without.
func (s *Store) commitUnderLock(batch []*writeCall, why error) (*attempt, error) {
	began := time.Now()
	seen := s.furthestSeen() // before the lock, so that the log can only be as long or longer
	var head stampedHead
	if err := s.writes.Begin(scanHead(&head), selectHead+` FOR UPDATE`); err != nil {
		return nil, fmt.Errorf("lock the log: %w", err)
	}

	moved := s.memory != nil && s.memory.head.stamp != head.stamp
	if doubt, isDoubt := errors.AsType[inDoubt](why); isDoubt && moved {
		return nil, errors.Join(doubt.error, s.writes.Rollback()) // it must not run twice
	}
	s.memory = newMemory()
	s.wary = max(s.wary-1, 0)
	if moved {
		s.wary = waryBatches
	}

	a := s.newAttempt(began, head)
	a.ledger.LeapIfBehind(seen)
	if err := s.applyAndSave(a, batch); err != nil {
		return nil, errors.Join(err, s.writes.Rollback())
	}
	return a, describe("commit", s.writes.Commit())
}

func (s *Store) applyAndSave(a *attempt, batch []*writeCall) error {
	if err := s.followClock(a.ledger); err != nil {
		return fmt.Errorf("follow the clock: %w", err)
	}
	if err := s.apply(a, batch, nil); err != nil {
		return err
	}
	if _, err := s.save(a); err != nil {
		return err
	}
	if err := saveSweepCounts(s.writes, a.changes.Swept); err != nil {
		return fmt.Errorf("count a sweep: %w", err)
	}
	return describe("purge", purge(s.writes, a.changes))
}

// needsTransaction reports whether saving the changes takes more than one statement.
func needsTransaction(c *wire.Changes) bool {
	return len(c.Swept)+len(c.PurgedPosts)+len(c.PurgedStatuses)+len(c.PurgedReasons) > 0
}

func (s *Store) newAttempt(began time.Time, head stampedHead) *attempt {
	now := s.Now()
	return &attempt{
		began:   began,
		before:  head,
		after:   head,
		ledger:  wire.NewLedger(now, head.Head, s.policy),
		guesses: guesses{now: now},
	}
}

// apply loads what the commands need and runs their rules. Without a memory it loads everything, and guesses nothing.
func (s *Store) apply(a *attempt, batch []*writeCall, remembered *memory) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errRuleFailed, cause, debug.Stack())
		}
	}()

	var needs wire.Needs
	for _, c := range batch {
		c.in.Needs(&needs)
	}
	l := loader{
		tx: s.writes, ledger: a.ledger, needs: &needs, commands: len(batch), memory: remembered, guesses: &a.guesses,
	}
	if err := l.load(); err != nil {
		return fmt.Errorf("load a batch: %w", err)
	}

	a.ledger.EndLeases()
	for _, c := range batch {
		// A caller that has left gets nothing done in its name.
		c.err = context.Cause(c.ctx)
		if c.err == nil {
			c.err = c.in.Apply(a.ledger)
		}
	}

	a.changes = a.ledger.Close()
	return nil
}

// save writes all that a batch changed, and the log's new head, in one statement. It writes nothing, and reports
// false, if the head has moved or a guess was wrong. A batch that changed nothing is checked too, since a refusal
// must be as true as any other answer.
func (s *Store) save(a *attempt) (saved bool, err error) {
	var b pg.Batch
	addChanges(&b, a.changes)

	unmoved := a.guesses.condition(&b.Statement, a.before.stamp)
	guard := `SELECT FROM log_head WHERE ` + unmoved
	if !b.Empty() {
		a.after = stampedHead{Head: a.ledger.Head, stamp: rand.Int64()}
		guard = `UPDATE log_head SET seq = ` + b.Arg(a.after.Seq) + `, last_post = ` + b.Arg(a.after.LastPost) +
			`, at = ` + b.Arg(a.after.At) + `, leap = ` + b.Arg(a.after.Leap) + `, stamp = ` + b.Arg(a.after.stamp) +
			` WHERE ` + unmoved + ` RETURNING true`
	}

	saved, err = b.RunIf(s.writes, guard)
	return saved, describe("save a batch", err)
}

// publish tells the rest of the instance of a commit.
func (s *Store) publish(a *attempt) {
	s.indexer.Wrote(len(a.changes.NewPosts))
	s.presence.noteBatch(a.changes, s.Now())
	if a.after.Leap != a.before.Leap {
		s.log.Warn("the database has gone back in time, by a restore or a failover; ids go on past those that it lost",
			"last_post_kept", a.before.LastPost, "last_post_now", a.after.LastPost)
	}

	if len(a.changes.Events) > 0 {
		alone := a.before.Seq == s.written.Seq && a.before.At.Equal(s.written.At)
		s.written = a.after.Head
		s.announce(Commit{Events: a.changes.Events, CompleteAt: a.began, FollowsOwn: alone})
	}
}
