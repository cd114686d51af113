package store

import (
	"context"
	"slices"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// Bounds on the bids of one task, on the desk and on its own page, and on the plans that run and that have ended.
const (
	bidsOnDesk  = 10
	bidsOnTask  = 200
	plansOnDesk = 20
)

// addSubjects gives each need the posts that its owner should read before deciding.
func (s *Store) addSubjects(ctx context.Context, detail Detail, needs []*wire.Need, maxBids int) error {
	var ids, withBids []wire.ID
	for _, need := range needs {
		if subject := need.Task.Task.Subject(); subject != 0 {
			ids = append(ids, subject)
		}
		if slices.Contains(need.Task.Task.Actions(), wire.ActionAward) {
			withBids = append(withBids, need.Task.ID)
		}
	}

	bids, err := s.openBids(ctx, withBids, maxBids)
	if err != nil || len(ids)+len(bids) == 0 {
		return err
	}
	posts, err := s.Posts(ctx, detail, append(ids, bids...))
	if err != nil {
		return err
	}

	bidsOn := map[wire.ID][]*wire.Post{}
	for _, id := range bids {
		bid := posts[id]
		bidsOn[bid.Thread] = append(bidsOn[bid.Thread], bid)
	}
	for _, need := range needs {
		need.Post = posts[need.Task.Task.Subject()]
		need.Bids = bidsOn[need.Task.ID]
	}
	return nil
}

// openBids returns the latest bids that can be awarded on each of the tasks, oldest first.
func (s *Store) openBids(ctx context.Context, tasks []wire.ID, limit int) ([]wire.ID, error) {
	if len(tasks) == 0 {
		return nil, nil
	}

	var bids []wire.ID
	err := s.reads.List(ctx, &bids, `
		SELECT bid.id FROM unnest($1::bigint[]) task, LATERAL (
			SELECT id FROM public_posts WHERE thread_id = task AND kind <> 'root' AND bid_state = 'open' AND shown
			ORDER BY id DESC LIMIT $2) bid
		ORDER BY bid.id`, pg.Numbers(tasks), limit)
	return bids, describe("read open bids", err)
}

// plansOf returns an owner's plans that are under way, and those that ended lately.
func (s *Store) plansOf(ctx context.Context, owner wire.MemberID) (running, ended []*wire.Need, err error) {
	const latest = `SELECT id, state, workflow FROM tasks WHERE author_id = $1 AND mode = 'plan' AND state = `
	const query = `
		SELECT plan.id, moved_at AS at, counted.state, steps FROM (
			(` + latest + `'open' ORDER BY id DESC LIMIT $2) UNION ALL (` + latest + `'done' ORDER BY id DESC LIMIT $2)
		) plan
		CROSS JOIN LATERAL (SELECT coalesce(
			(SELECT at FROM events WHERE thread_id = plan.id AND attempt <> 0 ORDER BY seq DESC LIMIT 1),
			(SELECT created_at FROM posts WHERE id = plan.id)) AS moved_at ` + lookUpEach + `) moved
		CROSS JOIN LATERAL (
			SELECT state, count(*) AS steps FROM tasks
			WHERE id = ANY (ARRAY(SELECT jsonb_array_elements_text(plan.workflow->'steps')::bigint))
				AND (plan.state = 'open' OR moved_at > $3)
			GROUP BY state) counted
		ORDER BY plan.id DESC`

	var rows []struct {
		ID    wire.ID
		At    time.Time
		State wire.State
		Steps int
	}
	err = s.reads.List(ctx, &rows, query, owner, plansOnDesk, s.Now().Add(-wire.EndedPlansStay))
	if err != nil || len(rows) == 0 {
		return nil, nil, describe("count the steps of plans", err)
	}

	var ids []wire.ID
	progress := map[wire.ID]*wire.PlanProgress{}
	for _, row := range rows {
		if progress[row.ID] == nil {
			ids = append(ids, row.ID)
			progress[row.ID] = &wire.PlanProgress{ByState: map[wire.State]int{}, MovedAt: row.At}
		}
		progress[row.ID].Steps += row.Steps
		progress[row.ID].ByState[row.State] = row.Steps
	}

	plans, err := s.Posts(ctx, TextOnly, ids)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		plan := &wire.Need{Task: plans[id], Progress: *progress[id]}
		if plan.Task.Task.State == wire.StateOpen {
			running = append(running, plan)
		} else if plan.Progress.IsFinished() {
			plan.Kind = wire.PlanEnded
			ended = append(ended, plan)
		}
	}
	return running, ended, nil
}
