package store

import (
	"context"
	"database/sql"
	"slices"
	"sync"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// caller is a token together with its member, and if asked for, the tasks that the member's agents hold.
type caller struct {
	member *wire.Member
	token  *wire.Token
	holds  []wire.Hold
}

// Admit checks a credential for a call that writes nothing. It always asks the database, so a token
// dies at once on every instance; concurrent calls share a query.
func (s *Store) Admit(ctx context.Context, c wire.Credential, right wire.Right) error {
	_, err := s.admit(ctx, c, right)
	return err
}

func (s *Store) admit(ctx context.Context, c wire.Credential, right wire.Right) (caller, error) {
	return s.admitFrom(ctx, s.callers, c, right)
}

func (s *Store) admitFrom(
	ctx context.Context, from *batcher[wire.Actor, caller], c wire.Credential, right wire.Right,
) (caller, error) {
	found, err := from.do(ctx, c.TokenHolder())
	if err != nil {
		return caller{}, err
	}
	if err := s.policy.Admit(c, right, found.member, found.token, s.Now()); err != nil {
		return caller{}, err
	}

	if c.AgentToken {
		s.presence.noteTokenUse(c.Actor(), s.Now())
	}
	return found, nil
}

// Whoami returns the actor that a credential stands for, as others see it.
func (s *Store) Whoami(ctx context.Context, c wire.Credential) (wire.Author, *wire.Token, error) {
	found, err := s.admit(ctx, c, wire.ToRead)
	if err != nil {
		return wire.Author{}, nil, err
	}
	return wire.Author{ID: c.Member, Handle: found.member.Handle, Agent: c.Agent}, found.token, nil
}

// holdColumns are the columns of tasks that make a hold.
func holdColumns(h *wire.Hold) pg.Columns {
	return pg.Columns{
		pg.Col("id", "bigint", &h.ID),
		pg.Col("holder_agent", "text", &h.Agent),
		pg.Col("attempt", "integer", &h.Attempt),
		pg.Col("lease_until", "timestamptz", &h.LeaseUntil),
		pg.Col("awaiting", "boolean", &h.Awaiting),
	}
}

var callerSelection = sync.OnceValue(func() string {
	return memberAndToken() + `, ` + holdColumns(new(wire.Hold)).SelectOrZero("t")
})

func (s *Store) loadCallers(ctx context.Context, actors []wire.Actor) (map[wire.Actor]caller, error) {
	return s.queryCallers(ctx, actors, `false`)
}

func (s *Store) loadCallersWithHolds(ctx context.Context, actors []wire.Actor) (map[wire.Actor]caller, error) {
	return s.queryCallers(ctx, actors, `m.holds > 0 AND `+heldBy("m.id"))
}

// queryCallers returns each caller with the tasks that pass the condition held.
func (s *Store) queryCallers(ctx context.Context, actors []wire.Actor, held string) (map[wire.Actor]caller, error) {
	callers := make(map[wire.Actor]caller, len(actors))
	scan := func(rows *sql.Rows) error {
		var member wire.Member
		var token wire.Token
		var hold wire.Hold
		err := rows.Scan(slices.Concat(
			memberColumns(&member).Fields(), tokenColumns(&token).Fields(), holdColumns(&hold).Fields())...)

		found := caller{member: &member, token: &token, holds: callers[token.Actor].holds}
		// Leases are compared here. In the query, the planner might walk the index of all leases for it.
		if hold.LeaseUntil.After(s.Now()) {
			found.holds = append(found.holds, hold)
		}
		callers[token.Actor] = found
		return err
	}

	var st pg.Statement
	query := `SELECT ` + callerSelection() + `
		FROM (SELECT DISTINCT * FROM ` + st.Table(actorRows(actors)) + `) wanted
		JOIN credentials c USING (member_id, agent)
		JOIN members m ON m.id = c.member_id
		LEFT JOIN LATERAL (SELECT * FROM tasks WHERE ` + held + ` ORDER BY id) t ON true`
	err := s.reads.Each(ctx, scan, query, st.Args...)
	return callers, describe("check tokens", err)
}
