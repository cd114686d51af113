package store

import (
	"context"
	"errors"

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
