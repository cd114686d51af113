package store

import (
	"context"
	"database/sql"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// caller is a member together with the tasks that it holds.
type caller struct {
	member *wire.Member
	holds  []wire.Hold
}

// Admit checks a credential for a call that writes nothing, and returns the tasks that its member
// holds. It always asks the database, so a token dies at once on every instance; concurrent calls
// share a query.
func (s *Store) Admit(ctx context.Context, c wire.Credential) ([]wire.Hold, error) {
	found, err := s.callers.do(ctx, c.Member)
	if err != nil {
		return nil, err
	}
	if err := s.policy.Admit(c, found.member); err != nil {
		return nil, err
	}
	return found.holds, nil
}

func (s *Store) loadCallers(ctx context.Context, ids []wire.MemberID) (map[wire.MemberID]caller, error) {
	callers := make(map[wire.MemberID]caller, len(ids))
	err := s.reads.Each(ctx, func(rows *sql.Rows) error {
		var member wire.Member
		var hold wire.Hold
		var until sql.NullTime
		err := rows.Scan(append(memberColumns(&member).Fields(), &hold.ID, &hold.Attempt, &until, &hold.Awaiting)...)
		holds := callers[member.ID].holds
		if hold.LeaseUntil = until.Time; hold.ID != 0 {
			holds = append(holds, hold)
		}
		callers[member.ID] = caller{&member, holds}
		return err
	}, `SELECT `+memberSelection()+`, coalesce(t.id, 0), coalesce(t.attempt, 0), t.lease_until, coalesce(t.awaiting, false)
		FROM members m LEFT JOIN LATERAL (
			SELECT id, attempt, lease_until, awaiting FROM tasks
			WHERE m.holds > 0 AND holder_id = m.id AND holder_id <> 0 AND state = 'claimed' AND lease_until + '0' > $2 ORDER BY id
		) t ON true
		WHERE m.id = ANY ($1)`, pg.Numbers(ids), s.Now())
	return callers, describe("check tokens", err)
}
