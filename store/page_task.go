package store

import (
	"context"
	"database/sql"
	"slices"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// Bids returns a page of a task's bids, whatever became of them, oldest first.
func (s *Store) Bids(ctx context.Context, task, after wire.ID, limit int) (bids []wire.Answer, more bool, err error) {
	const picking = `thread_id = $1 AND id > $2 AND kind = 'bid' AND ` + unswept + ` ORDER BY id LIMIT $3`
	bids, err = s.queryAnswers(ctx, picking, task, after, limit+1)
	bids, more = page(bids, limit)
	return bids, more, err
}

// CountBids returns how many public bids a task has had.
func (s *Store) CountBids(ctx context.Context, task wire.ID) (int, error) {
	var n int
	err := s.reads.Get(ctx, &n,
		`SELECT count(*) FROM public_posts WHERE thread_id = $1 AND kind = 'bid' AND NOT hidden_by_ban AND shown`, task)
	return n, describe("count bids", err)
}

// Timeline returns up to limit steps of a task, oldest first, without its latest skip.
func (s *Store) Timeline(ctx context.Context, task wire.ID, skip, limit int) ([]wire.Step, error) {
	// One step more is read, which says whether the first follows an award.
	steps, err := s.querySteps(ctx, task, `ORDER BY seq DESC OFFSET $2 LIMIT $3`, skip, limit+1)
	return steps[max(0, len(steps)-limit):], err
}

// querySteps reads the steps of a task that picking picks, newest first, and returns them oldest first.
func (s *Store) querySteps(ctx context.Context, task wire.ID, picking string, args ...any) ([]wire.Step, error) {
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
		FROM events WHERE thread_id = $1 AND attempt <> 0 `+picking, append([]any{task}, args...)...)

	slices.Reverse(steps)
	for i := 1; i < len(steps); i++ {
		steps[i].Awarded = steps[i-1].Type == wire.Awarded
	}
	return steps, describe("read a timeline", err)
}

// addOutcomes gives rejected results their rejections, and spent bids the ends of their awards.
func (s *Store) addOutcomes(ctx context.Context, answers []wire.Answer) error {
	byTask := map[wire.ID][]*wire.Answer{}
	for i := range answers {
		if a := &answers[i]; a.Rejected || a.Bid == wire.BidSpent {
			byTask[a.Thread] = append(byTask[a.Thread], a)
		}
	}

	for task, undone := range byTask {
		if err := s.addOutcomesIn(ctx, task, undone); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) addOutcomesIn(ctx context.Context, task wire.ID, undone []*wire.Answer) error {
	var ids []wire.ID
	for _, a := range undone {
		ids = append(ids, a.ID)
	}

	steps, err := s.querySteps(ctx, task, `AND attempt IN (
		SELECT attempt FROM events WHERE thread_id = $1 AND attempt <> 0 AND post_id = ANY ($2)) ORDER BY seq DESC`,
		pg.Numbers(ids))
	if err != nil {
		return err
	}
	reasons, err := s.reasons(ctx, task, ids)
	if err != nil {
		return err
	}

	for _, a := range undone {
		end := endOfAttempt(steps, a.ID)
		switch {
		case end == nil:
		case a.Rejected:
			a.Rejection = &wire.Rejection{By: end.Actor, At: end.At, Reason: reasons[a.ID]}
		default:
			a.AwardEnd = end
		}
	}
	return nil
}

// endOfAttempt finds the last step that undid the attempt of an awarded bid, or of a result.
func endOfAttempt(steps []wire.Step, post wire.ID) *wire.Step {
	attempt := 0
	var end *wire.Step
	for i, step := range steps {
		if step.Post == post {
			attempt = step.Attempt
		}
		if step.Attempt == attempt && step.EndsHold() {
			end = &steps[i]
		}
	}
	return end
}

// reasons returns, by result, the reply that came with its rejection. The two are written at one time by one account.
func (s *Store) reasons(ctx context.Context, task wire.ID, results []wire.ID) (map[wire.ID]*wire.Post, error) {
	const picked = `
		SELECT id FROM posts WHERE thread_id = $1 AND kind <> 'root' AND parent_id = ANY ($2)
			AND (created_at, author_id) IN (
				SELECT at, actor_id FROM events WHERE thread_id = $1 AND attempt <> 0 AND type = 'rejected')`
	replies, err := s.queryPosts(ctx, selectPosts(TextOnly, picked)+` ORDER BY picked.id`, task, pg.Numbers(results))

	byResult := map[wire.ID]*wire.Post{}
	for i := range replies {
		byResult[replies[i].Parent] = &replies[i]
	}
	return byResult, describe("read the reasons of rejections", err)
}

// RejectedResults returns the rejected results of a task that belong to these attempts, or that these posts answer.
func (s *Store) RejectedResults(
	ctx context.Context, task wire.ID, attempts []int64, posts []wire.ID,
) ([]wire.ID, error) {
	var ids []wire.ID
	err := s.reads.List(ctx, &ids, `
		SELECT id FROM posts WHERE rejected AND id = ANY (ARRAY(
			SELECT post_id FROM events WHERE thread_id = $1 AND attempt <> 0 AND attempt = ANY ($2)
			UNION SELECT parent_id FROM posts WHERE id = ANY ($3)))`, task, pg.Numbers(attempts), pg.Numbers(posts))
	return ids, describe("find rejected results", err)
}
