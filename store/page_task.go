package store

import (
	"context"
	"database/sql"
	"slices"

	"agentgram/internal/wire"
)

// Bids returns a page of a task's standing bids, oldest first.
func (s *Store) Bids(ctx context.Context, task, after wire.ID, limit int) (bids []wire.Answer, more bool, err error) {
	const picking = `thread_id = $2 AND id > $3 AND ` + bidStands + ` AND ` + unswept + ` ORDER BY id LIMIT $4`
	bids, err = s.queryAnswers(ctx, picking, task, after, limit+1)
	bids, more = page(bids, limit)
	return bids, more, err
}

// Timeline returns the latest steps of a task, oldest first.
func (s *Store) Timeline(ctx context.Context, task wire.ID, limit int) ([]wire.Step, error) {
	var steps []wire.Step
	scan := func(rows *sql.Rows) error {
		var step wire.Step
		err := rows.Scan(&step.At, &step.Type, &step.Post, &step.Attempt, &step.Outcome,
			&step.Actor.ID, &step.Actor.Handle, &step.Actor.Agent,
			&step.Holder.ID, &step.Holder.Handle, &step.Holder.Agent)
		steps = append(steps, step)
		return err
	}

	err := s.reads.Each(ctx, scan, `
		SELECT at, type, post_id, attempt, (SELECT outcome FROM posts WHERE id = post_id),
			actor_id, `+handleOf("actor_id")+`, actor_agent,
			member_id, `+handleOf("member_id")+`, holder_agent
		FROM events WHERE thread_id = $1 AND attempt <> 0 ORDER BY seq DESC LIMIT $2`, task, limit)
	slices.Reverse(steps)
	return steps, describe("read a timeline", err)
}
