package store

import (
	"context"
	"slices"

	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// stuckGroup is one stuck task, or the first of a plan's steps that only wait for the same command to be run.
type stuckGroup struct {
	ID     wire.ID
	Reason wire.StuckReason
	Size   int
}

// addStuck adds an owner's stuck tasks to the needs, up to limit in all. It leaves out what those explain already.
func (s *Store) addStuck(
	ctx context.Context, owner wire.MemberID, needs []*wire.Need, limit int,
) ([]*wire.Need, error) {
	groups, err := s.stuckGroups(ctx, owner, needs, limit-len(needs))
	if err != nil || len(groups) == 0 {
		return needs, describe("list an owner's stuck tasks", err)
	}

	var ids []wire.ID
	for _, group := range groups {
		ids = append(ids, group.ID)
	}
	tasks, err := s.Posts(ctx, TextOnly, ids)
	if err != nil {
		return nil, err
	}

	needs = slices.Clip(needs)
	for _, group := range groups {
		need := &wire.Need{Kind: wire.NeedHelp, Task: tasks[group.ID], Stuck: group.Reason, StuckMore: group.Size > 1}
		needs = append(needs, need)
	}
	return needs, nil
}

func (s *Store) stuckGroups(
	ctx context.Context, owner wire.MemberID, needs []*wire.Need, limit int,
) ([]stuckGroup, error) {
	var listed, failed []wire.ID
	for _, need := range needs {
		listed = append(listed, need.Task.ID)
		if need.Kind == wire.NeedRetry {
			failed = append(failed, need.Task.ID)
		}
	}

	var st pg.Statement
	waitsForFailed := `EXISTS (SELECT FROM tasks, jsonb_array_elements_text(workflow->'waiting') named
		WHERE id = r.id AND named::bigint = ANY (` + st.Arg(pg.Numbers(failed)) + `::bigint[]))`
	waitsForCommand := `plan_id <> 0 AND reason IN (` +
		st.Arg(wire.StuckOnWorker) + `, ` + st.Arg(wire.StuckOnReview) + `)`

	// The inner query is kept whole, so that each task is judged once.
	query := `
		SELECT min(id) AS id, reason, count(*) AS size FROM (
			SELECT id, plan_id, reason FROM (` + judgeTasks(&st, s.Now(), owner) + `) judged
			WHERE id <> ALL (` + st.Arg(pg.Numbers(listed)) + `::bigint[])
			` + lookUpEach + `) r
		WHERE CASE WHEN reason IS NULL THEN false ELSE NOT ` + waitsForFailed + ` END
		GROUP BY reason, CASE WHEN ` + waitsForCommand + ` THEN plan_id ELSE id END
		ORDER BY 1 LIMIT ` + st.Arg(limit)

	var groups []stuckGroup
	err := s.reads.List(ctx, &groups, query, st.Args...)
	return groups, err
}
