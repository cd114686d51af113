package store

import (
	"context"
	"time"

	"agentgram/internal/wire"
)

// every runs a chore until ctx ends. Of a run of failures it logs the first.
func (s *Store) every(ctx context.Context, period time.Duration, chore func(context.Context) error) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()

	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}

		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.log.Warn("a periodic chore failed, and will be tried again", "error", err)
		}
		failing = err != nil
	}
}

// EndLeases reopens the tasks whose leases have run out. It runs by itself each second.
func (s *Store) EndLeases(ctx context.Context) error {
	for {
		var due []wire.ID
		err := s.reads.List(ctx, &due, `
			SELECT id FROM tasks WHERE state = 'claimed' AND lease_until <= $1 ORDER BY lease_until LIMIT $2`,
			s.Now(), maxBatch)
		if err != nil || len(due) == 0 {
			return describe("find lapsed leases", err)
		}

		if err := s.Do(ctx, &wire.Lapse{Tasks: due}); err != nil {
			return err
		}
	}
}

// maxReaders bounds the inbox marks kept for one member. Those furthest behind go first, and such
// a reader starts again as a new one.
const maxReaders = 1000

// expiry says which rows of a table are no longer needed. The bound is the condition's $1.
type expiry struct {
	table     string
	condition string
	bound     any
}

// expiringTables are those whose rows end at their expires_at.
func expiringTables() []string {
	return []string{"challenges", "sessions", "owner_links", "owner_sign_ins"}
}

// Prune deletes what has expired. It runs by itself every few minutes, and nothing depends on when.
func (s *Store) Prune(ctx context.Context) error {
	const surplusMarks = `ctid IN (SELECT ctid FROM (
		SELECT ctid, row_number() OVER (PARTITION BY member_id ORDER BY seq DESC) AS place FROM inbox_marks
	) ranked WHERE place > $1)`

	now := s.Now()
	expiries := []expiry{
		{"uses", "at <= $1", now.Add(-2 * wire.LimitWindow)},
		{"presence", "seen_at <= $1 AND purged = '{}'", now.Add(-wire.RecentFor)},
		// By then another event has followed in the thread, which tells an instance that missed this one.
		{"passing_events", "at <= $1 AND thread_id <> 0", now.Add(-2 * wire.MaxLeaseMinutes * time.Minute)},
		{"inbox_marks", surplusMarks, maxReaders},
	}
	for _, table := range expiringTables() {
		expiries = append(expiries, expiry{table, "expires_at <= $1", now})
	}

	for _, e := range expiries {
		if err := s.prune(ctx, e); err != nil {
			return describe("prune "+e.table, err)
		}
	}
	return nil
}

func (s *Store) prune(ctx context.Context, e expiry) error {
	const step = 20000 // rows a statement, to stay well inside its timeout
	for {
		deleted, err := s.reads.Exec(ctx, `DELETE FROM `+e.table+` WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM `+e.table+` WHERE `+e.condition+` LIMIT $2))`, e.bound, step)
		if err != nil || deleted < step {
			return err
		}
	}
}
