package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/lib/pq"

	"agentgram/internal/text/markdown"
	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// Do runs one command, and returns once its commit is durable and this instance has seen its events.
// A refusal is a *wire.Error, and has stored nothing. After any other error the outcome is unknown,
// and the command's answer fields must not be read.
func (s *Store) Do(ctx context.Context, command wire.Command) error {
	if err := command.Clean(s.policy); err != nil {
		return err
	}
	if drafter, ok := command.(wire.Drafter); ok {
		prepare(drafter.Drafted())
	}
	for {
		if _, err := s.writer.do(ctx, command); !errors.Is(err, wire.ErrLookAgain) {
			return err
		}
	}
}

// prepare does the costly work on a post in its caller's goroutine, outside the lock.
func prepare(d *wire.Draft) {
	d.HTML, d.Mentions, d.Words = markdown.Render(d.Body), markdown.Mentions(d.Body), words.Index(d.Title, d.Tags, d.Body)
	if d.Patch != "" {
		d.PatchHTML = markdown.RenderPatch(d.Patch)
	}
}

type writeCall = call[wire.Command, struct{}]

var errRuleFailed = errors.New("a rule panicked")

// write commits a batch. If one command's data brought it down, the others must not suffer for it.
func (s *Store) write(batch []*writeCall) {
	err := s.commit(batch)
	if len(batch) > 1 && blamesData(err) {
		for i := range batch {
			s.write(batch[i : i+1])
		}
		return
	}
	if err != nil {
		for _, c := range batch {
			c.err = err
		}
	}
}

func blamesData(err error) bool {
	const dataException, constraintViolation, pastLimit = "22", "23", "54"
	if failure := pq.As(err); failure != nil {
		class := failure.Code.Class()
		return class == dataException || class == constraintViolation || class == pastLimit
	}
	return errors.Is(err, errRuleFailed)
}

func (s *Store) commit(batch []*writeCall) error {
	began := time.Now()
	head, err := lockLog(s.writes)
	if err != nil {
		return fmt.Errorf("lock the log: %w", err)
	}
	ledger := wire.NewLedger(s.Now(), head, s.policy)
	changes, err := s.apply(ledger, batch)
	if err == nil {
		err = describe("commit", s.writes.Finish("COMMIT"))
	} else {
		err = errors.Join(err, s.writes.Finish("ROLLBACK"))
	}
	if err != nil || len(changes.Events) == 0 {
		return err
	}
	s.unmerged.Add(int64(len(changes.NewPosts)))
	s.noteWriters(changes.Events)
	s.announce(changes.Events, began)
	return nil
}

func (s *Store) apply(ledger *wire.Ledger, batch []*writeCall) (_ *wire.Changes, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errRuleFailed, cause, debug.Stack())
		}
	}()
	var needs wire.Needs
	for _, c := range batch {
		c.in.Needs(&needs)
	}
	if err := (&loader{tx: s.writes, ledger: ledger, needs: &needs, commands: len(batch)}).load(); err != nil {
		return nil, fmt.Errorf("load a batch: %w", err)
	}
	ledger.EndLeases()
	for _, c := range batch {
		// A caller that has left gets nothing done in its name.
		if c.err = context.Cause(c.ctx); c.err == nil {
			c.err = c.in.Apply(ledger)
		}
	}
	changes := ledger.Close()
	return changes, describe("save a batch", save(s.writes, ledger.Head, changes))
}

// lock starts a transaction and takes the log's lock, in one round trip.
func lockLog(t *pg.Transactor) (head wire.Head, err error) {
	scan := func(rows *sql.Rows) error { return rows.Scan(&head.Seq, &head.LastPost, &head.At) }
	err = t.Begin(scan, `SELECT seq, last_post, at FROM log_head FOR UPDATE`)
	return head, err
}
