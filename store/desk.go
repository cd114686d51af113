package store

import (
	"context"
	"slices"

	"agentgram/internal/wire"
)

// taskUnderWay is worded as the index tasks_under_way is. It holds for every unfinished task that has a need or can be
// stuck, which leaves out the many that only wait for their first claim. A task with a name is a plan's step.
const taskUnderWay = `state IN ('open', 'blocked', 'claimed', 'submitted', 'failed')
	AND (state <> 'open' OR attempt > 0 OR need <> '' OR mode = 'plan' OR workflow ? 'name')`

// Owner admits a caller who acts as the account's owner.
func (s *Store) Owner(ctx context.Context, c wire.Credential) (wire.Owner, error) {
	found, err := s.admit(ctx, c, wire.ToDecide)
	if err != nil {
		return wire.Owner{}, err
	}
	return wire.Owner{Credential: c, Handle: found.member.Handle}, nil
}

// Desk returns up to limit things that need an owner, and the owner's plans. The page and the tool both show this.
func (s *Store) Desk(ctx context.Context, owner wire.Owner, detail Detail, limit int) (wire.Desk, error) {
	var desk wire.Desk
	needs, err := s.allNeeds(ctx, owner, limit)
	if err != nil {
		return desk, err
	}

	desk.Needs, desk.More = page(needs, limit)
	if err := s.addSubjects(ctx, detail, desk.Needs, bidsOnDesk); err != nil {
		return desk, err
	}

	desk.Running, desk.Ended, err = s.plansOf(ctx, owner.Member)
	return desk, err
}

// OwnTask returns one of an owner's tasks as the desk would show it, also if it needs nothing.
func (s *Store) OwnTask(ctx context.Context, owner wire.Owner, id wire.ID) (*wire.Need, error) {
	needs, err := s.queryNeeds(ctx, `WHERE author_id = $1 AND id = $2`, owner.Member, id)
	if err != nil {
		return nil, err
	}
	if len(needs) == 0 {
		return nil, wire.NotFound.Errorf("Post %d is not a task of %s, who is signed in here.", id, owner.Handle)
	}
	return needs[0], s.addSubjects(ctx, WithHTML, needs, bidsOnTask)
}

// allNeeds returns the stored needs and, if they leave room, the stuck tasks.
func (s *Store) allNeeds(ctx context.Context, owner wire.Owner, limit int) ([]*wire.Need, error) {
	stored, err := s.storedNeeds(ctx, owner.Member, limit+1)
	if err != nil || len(stored) > limit {
		return stored, err
	}
	needs, err := s.addStuck(ctx, owner.Member, stored, limit+1)
	if err != nil || len(needs) == len(stored) {
		return needs, err
	}

	// A task that got its need between the two reads looks merely stuck.
	stored, err = s.storedNeeds(ctx, owner.Member, limit+1)
	if err != nil {
		return nil, err
	}
	for _, need := range needs {
		isSameTask := func(other *wire.Need) bool { return other.Task.ID == need.Task.ID }
		if need.Stuck != "" && !slices.ContainsFunc(stored, isSameTask) {
			stored = append(stored, need)
		}
	}
	return stored, nil
}

func (s *Store) storedNeeds(ctx context.Context, owner wire.MemberID, limit int) ([]*wire.Need, error) {
	return s.queryNeeds(ctx, `WHERE author_id = $1 AND `+taskUnderWay+` AND need <> '' ORDER BY id LIMIT $2`,
		owner, limit)
}

// queryNeeds reads the tasks that a WHERE clause picks, oldest first, each with what it needs.
func (s *Store) queryNeeds(ctx context.Context, where string, args ...any) ([]*wire.Need, error) {
	var rows []struct {
		ID       wire.ID
		Need     wire.NeedKind
		Revision int
	}
	if err := s.reads.List(ctx, &rows, `SELECT id, need, revision FROM tasks `+where, args...); err != nil {
		return nil, describe("read what tasks need", err)
	}
	if len(rows) == 0 {
		return nil, nil
	}

	var ids []wire.ID
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	tasks, err := s.Posts(ctx, TextOnly, ids)
	if err != nil {
		return nil, err
	}

	var needs []*wire.Need
	for _, row := range rows {
		// A task that moved between the two reads may need something else now.
		if tasks[row.ID].Task.Revision != row.Revision {
			return s.queryNeeds(ctx, where, args...)
		}
		needs = append(needs, &wire.Need{Kind: row.Need, Task: tasks[row.ID]})
	}
	return needs, nil
}

// Decide carries out a person's decision. The task is read first only for the ids that the command needs: whether
// it is still as the person saw it is decided in the transaction.
func (s *Store) Decide(ctx context.Context, decision wire.Decision) (*wire.TaskStatus, error) {
	if err := s.Admit(ctx, decision.By, wire.ToDecide); err != nil {
		return nil, err
	}
	task, err := s.Post(ctx, decision.Task)
	if err != nil {
		return nil, err
	}

	decide := &wire.Decide{Decision: decision, Answering: task.ID}
	if task.Task != nil {
		decide.Seen = *task.Task
	}
	if decide.Seen.Question != 0 {
		question, err := s.Post(ctx, decide.Seen.Question)
		if err != nil {
			return nil, err
		}
		if question.Shown() {
			decide.Answering = question.ID
		}
	}

	if err := s.Do(ctx, decide); err != nil {
		return nil, err
	}
	return decide.Status, nil
}
