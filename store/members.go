package store

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// AgentTokens lists the tokens that the caller's account has given to its agents, by name.
func (s *Store) AgentTokens(ctx context.Context, c wire.Credential) ([]wire.Token, error) {
	if err := s.Admit(ctx, c, wire.ToOwn); err != nil {
		return nil, err
	}
	return s.tokensOf(ctx, c.Member)
}

func (s *Store) tokensOf(ctx context.Context, member wire.MemberID) ([]wire.Token, error) {
	if err := s.flushPresence(ctx); err != nil {
		return nil, err
	}

	tokens, err := listBy(ctx, s.reads, tokenColumns, "c",
		`FROM credentials c WHERE member_id = $1 AND agent <> '' ORDER BY agent`, member)
	return tokens, describe("list agents' tokens", err)
}

// InvitedMembers lists the members that the operator has added and not removed, by handle.
func (s *Store) InvitedMembers(ctx context.Context) ([]wire.Member, error) {
	members, err := listBy(ctx, s.reads, memberColumns, "m",
		`FROM members m WHERE id >= $1 AND active ORDER BY handle_key`, wire.FirstInvitedID)
	return members, describe("list invited members", err)
}

// EnforcePolicy brings the members into line with the policy. An instance calls it before it serves.
// Commands that only open the database do not, since they know no policy.
func (s *Store) EnforcePolicy(ctx context.Context) error {
	if err := s.pinListedMembers(ctx); err != nil {
		return describe("pin the listed members", err)
	}
	return describe("free the work of former members", s.evictDisallowed(ctx))
}

// pinListedMembers ties each listed handle that stands for no account yet to the one that has it now.
func (s *Store) pinListedMembers(ctx context.Context) error {
	if len(s.policy.Members) == 0 {
		return nil
	}

	// It takes the log's lock and replaces its stamp, as the writer does when it changes a member.
	_, err := s.reads.Exec(ctx, `
		WITH turn AS (UPDATE log_head SET stamp = $3 RETURNING true)
		UPDATE members m SET pins = pins || handle_key FROM turn
		WHERE handle_key = ANY ($1) AND id < $2
			AND NOT EXISTS (SELECT FROM members WHERE pins @> ARRAY[m.handle_key COLLATE "default"])`,
		pg.Texts(s.policy.Members), wire.FirstInvitedID, rand.Int64())
	return err
}

func (s *Store) evictDisallowed(ctx context.Context) error {
	busy, err := listBy(ctx, s.reads, memberColumns, "m", `FROM members m WHERE id = ANY (ARRAY(
		SELECT holder_id FROM tasks WHERE state = 'claimed'
		UNION SELECT author_id FROM posts WHERE bid_state = 'open'))`)
	if err != nil {
		return err
	}

	var disallowed []wire.MemberID
	for _, member := range busy {
		if s.policy.Allows(&member) != nil {
			disallowed = append(disallowed, member.ID)
		}
	}
	for some := range slices.Chunk(disallowed, maxBatch) {
		if err := s.Do(ctx, &wire.Evict{Members: some}); err != nil {
			return err
		}
	}
	return nil
}

// listBy selects values by their columns from a table. The rest of the query begins with FROM.
func listBy[T any](
	ctx context.Context, pool *pg.Pool, columnsOf func(*T) pg.Columns, table, rest string, args ...any,
) ([]T, error) {
	var values []T
	scan := func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(columnsOf(&value).Fields()...)
		values = append(values, value)
		return err
	}

	err := pool.Each(ctx, scan, `SELECT `+columnsOf(new(T)).Select(table)+` `+rest, args...)
	return values, err
}
