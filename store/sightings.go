package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// sightings gathers presence, and the use of agents' tokens, in memory. It is the one thing that is
// answered before it is durable: a crash loses at most a second of it, and the next call makes that good.
type sightings struct {
	mu        sync.Mutex
	pending   map[wire.Actor]sighting
	tokenUses map[wire.Actor]time.Time
	flushing  sync.Mutex
}

type sighting struct {
	seenAt      time.Time
	heartbeatAt time.Time
	status      *string // nil keeps the last one
}

func newSightings() *sightings {
	return &sightings{pending: map[wire.Actor]sighting{}, tokenUses: map[wire.Actor]time.Time{}}
}

func (p *sightings) noteHeartbeat(actor wire.Actor, at time.Time, status *string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending[actor] = sighting{seenAt: at, heartbeatAt: at, status: cmp.Or(status, p.pending[actor].status)}
}

func (p *sightings) noteTokenUse(agent wire.Actor, at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tokenUses[agent] = at
}

// noteBatch notes who wrote in a batch, and forgets the agents that it removed.
func (p *sightings) noteBatch(c *wire.Changes, at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()

	for i := range c.Events {
		e := &c.Events[i]
		// A flag is left out, since the time of it would give the flagger away.
		if e.Actor.Member != 0 && e.Recipient == 0 && e.Type != wire.Flagged {
			seen := p.pending[e.Actor]
			seen.seenAt = e.At
			p.pending[e.Actor] = seen
		}
	}
	for _, agent := range c.UsedTokens {
		p.tokenUses[agent] = at
	}
	for _, agent := range c.RemovedAgents {
		delete(p.pending, agent)
	}
}

func (p *sightings) take() (map[wire.Actor]sighting, map[wire.Actor]time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()

	pending, tokenUses := p.pending, p.tokenUses
	p.pending = map[wire.Actor]sighting{}
	p.tokenUses = map[wire.Actor]time.Time{}
	return pending, tokenUses
}

// flushPresence saves what was gathered, and logs an event if a page would now look different.
func (s *Store) flushPresence(ctx context.Context) error {
	s.presence.flushing.Lock()
	defer s.presence.flushing.Unlock()

	pending, tokenUses := s.presence.take()
	if err := s.saveTokenUses(ctx, tokenUses); err != nil {
		return describe("save the use of tokens", err)
	}
	if len(pending) == 0 {
		return nil
	}

	changed, err := s.saveSightings(ctx, pending)
	if err != nil || len(changed) == 0 {
		return describe("save presence", err)
	}
	if err := s.forgetSurplusAgents(ctx, changed); err != nil {
		return describe("bound presence", err)
	}
	return s.Do(ctx, wire.AnnouncePresence{})
}

// saveTokenUses passes over a token that the writer has locked, since waiting for it could deadlock.
func (s *Store) saveTokenUses(ctx context.Context, uses map[wire.Actor]time.Time) error {
	used := &pg.Rows{Columns: "member_id bigint, agent text, at timestamptz"}
	for agent, at := range uses {
		used.Add(agent.Member, agent.Agent, at)
	}
	if used.Empty() {
		return nil
	}

	var st pg.Statement
	query := `
		WITH free AS (
			SELECT member_id, agent, at FROM ` + st.Table(used) + ` JOIN credentials USING (member_id, agent)
			WHERE at > used_at AND at >= created_at FOR UPDATE OF credentials SKIP LOCKED)
		UPDATE credentials c SET used_at = at FROM free WHERE c.member_id = free.member_id AND c.agent = free.agent`
	_, err := s.reads.Exec(ctx, query, st.Args...)
	return err
}

// saveSightings returns the members of which a page would now look different: an agent is new or
// back, has become present, or has another status.
func (s *Store) saveSightings(ctx context.Context, pending map[wire.Actor]sighting) ([]wire.MemberID, error) {
	// In the order of their keys, so that two instances cannot deadlock.
	actors := slices.SortedFunc(maps.Keys(pending), func(a, b wire.Actor) int {
		return cmp.Or(cmp.Compare(a.Member, b.Member), cmp.Compare(a.Agent, b.Agent))
	})
	seen := &pg.Rows{
		Columns: "member_id bigint, agent text, seen_at timestamptz, heartbeat_at timestamptz, status text",
	}
	for _, actor := range actors {
		one := pending[actor]
		seen.Add(actor.Member, actor.Agent, one.seenAt, one.heartbeatAt, one.status)
	}

	st := pg.Statement{Args: []any{s.presentSince(), s.recentSince()}}
	query := `
		WITH merged AS (
			SELECT member_id, agent, given.seen_at, given.heartbeat_at,
				coalesce(given.status, CASE WHEN old.heartbeat_at > $1 THEN old.status END, '') AS status,
				old.member_id IS NULL OR old.seen_at <= $2
					OR (old.heartbeat_at <= $1 AND given.heartbeat_at > $1)
					OR given.status <> old.status AS changed
			FROM ` + st.Table(seen) + ` LEFT JOIN presence old USING (member_id, agent)
		), saved AS (
			INSERT INTO presence (member_id, agent, seen_at, heartbeat_at, status)
			SELECT member_id, agent, seen_at, heartbeat_at, status FROM merged
			ON CONFLICT (member_id, agent) DO UPDATE SET
				status = CASE WHEN hashtextextended(excluded.status, 0) = ANY (presence.purged)
					THEN '' ELSE excluded.status END,
				seen_at = greatest(presence.seen_at, excluded.seen_at),
				heartbeat_at = greatest(presence.heartbeat_at, excluded.heartbeat_at))
		SELECT DISTINCT member_id FROM merged WHERE changed`

	var changed []wire.MemberID
	scan := func(rows *sql.Rows) error {
		changed = append(changed, 0)
		return rows.Scan(&changed[len(changed)-1])
	}
	err := s.reads.Each(ctx, scan, query, st.Args...)
	return changed, err
}

// forgetSurplusAgents keeps an account from filling the list of agents with names of its own.
func (s *Store) forgetSurplusAgents(ctx context.Context, members []wire.MemberID) error {
	_, err := s.reads.Exec(ctx, `
		DELETE FROM presence WHERE ctid = ANY (ARRAY(
			SELECT surplus.ctid FROM unnest($1::bigint[]) given (id), LATERAL (
				SELECT ctid FROM presence WHERE member_id = given.id ORDER BY seen_at DESC OFFSET $2) surplus))`,
		pg.Numbers(members), wire.MaxAgents)
	return err
}
