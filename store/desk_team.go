package store

import (
	"context"

	"agentgram/internal/wire"
)

// Team is what an owner's agents are doing, and what they have reported to have cost.
type Team struct {
	Seen   []wire.Presence
	Holds  []*wire.Post
	Tokens []wire.Token
	Usage  wire.Usage
}

// Team reads the agents of an owner who has been admitted.
func (s *Store) Team(ctx context.Context, owner wire.Owner) (Team, error) {
	var team Team
	var err error
	team.Tokens, err = s.tokensOf(ctx, owner.Member)
	if err != nil {
		return team, err
	}
	team.Seen, err = s.queryPresence(ctx, selectPresence+` AND member_id = $3`, owner.Member)
	if err != nil {
		return team, err
	}

	picked := `SELECT id FROM tasks WHERE ` + heldBy("$1") + ` ORDER BY id LIMIT $2`
	holds, err := s.queryPosts(ctx, selectPosts(TextOnly, picked), owner.Member, wire.MaxNeeds)
	if err != nil {
		return team, describe("read an owner's holds", err)
	}
	team.Holds = pointersTo(holds)

	const counted = `coalesce(sum(n) FILTER (WHERE kind = `
	err = s.reads.Get(ctx, &team.Usage, `
		SELECT `+counted+`$2), 0) AS tokens, `+counted+`$3), 0) AS microusd, `+counted+`$4), 0) AS milliseconds
		FROM counts WHERE key = $1 AND kind IN ($2, $3, $4)`,
		wire.MemberKey(owner.Member), wire.CountTokens, wire.CountMicroUSD, wire.CountMilliseconds)
	return team, describe("read an owner's usage", err)
}
