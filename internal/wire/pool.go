package wire

import (
	"cmp"
	"slices"
	"strings"
)

// PoolEntry is what a search of the pool needs to know of a task that is free to claim.
type PoolEntry struct {
	Task   ID
	Rank   int // the lowest is taken first
	Author MemberID
	Tags   []string
	Repo   Digest
	Plan   ID
	Series bool       // it can be won only by those who ask for its plan or its repository
	Only   []string   // if not empty, the handles that may claim it, and the WorkerKey of its author
	Barred []MemberID // who has failed at it too often, or waits for an answer about it
}

// WorkerKey names an account among a PoolEntry's handles.
func WorkerKey(member MemberID) string { return "#" + MemberKey(member) }

func (r *Record) poolEntry() PoolEntry {
	t := &r.Task
	entry := PoolEntry{
		Task:   r.ID,
		Rank:   t.rank(),
		Author: r.Author,
		Tags:   r.Tags,
		Repo:   t.Repo,
		Plan:   r.Plan,
		Series: t.hasSeries(),
	}
	if r.Plan != 0 && !slices.Contains(t.Workers, Anyone) {
		entry.Only = with(t.Workers, WorkerKey(r.Author))
	}
	// A step is never passed over, so the asker would otherwise win it again at once, and ask again.
	if r.Plan != 0 && t.Question != 0 {
		entry.Barred = with(entry.Barred, t.Holder)
	}
	for _, member := range t.Failures {
		if t.failuresOf(member) >= MaxFailures {
			entry.Barred = with(entry.Barred, member)
		}
	}
	return entry
}

// The ranks in the pool. They are stored.
const (
	rankConflicted = iota // a step that others must not overtake again
	rankHigh
	rankNormal
	rankLow
)

func (t *Task) rank() int {
	switch {
	case t.Conflicts >= 2:
		return rankConflicted
	case t.Priority == PriorityHigh:
		return rankHigh
	case t.Priority == PriorityLow:
		return rankLow
	}
	return rankNormal
}

// checkWorker refuses an account that may not claim a step.
func (l *Ledger) checkWorker(task *Record, member MemberID) error {
	if task.Plan == 0 {
		return nil
	}

	entry := task.poolEntry()
	handle := strings.ToLower(l.members[member].Handle)
	listed := slices.Contains(entry.Only, handle) || slices.Contains(entry.Only, WorkerKey(member))

	if len(entry.Only) > 0 && !listed {
		return Forbidden.Errorf("Task %d is a step of plan %d, whose author has not named you among its workers.",
			task.ID, task.Plan)
	}
	if task.Task.Question != 0 && task.Task.Holder == member {
		return Conflict.Errorf("Your account's question on task %d has no answer yet. Take another step meanwhile.",
			task.ID)
	}
	if slices.Contains(entry.Barred, member) {
		return Forbidden.Errorf(
			"Your account has failed at task %d %d times. Leave it to others.",
			task.ID,
			MaxFailures,
		)
	}
	return nil
}

// matches reports whether a task is one that the pattern asks for.
func (l *Ledger) matches(p *Pattern, task *Record) bool {
	t := &task.Task
	root := Root{Space: task.Space, Tags: task.Tags, Author: l.author(task.actor())}
	if !p.Filter.Matches(root) || (p.Plan != 0 && p.Plan != task.Plan) {
		return false
	}

	switch {
	case len(p.Repos) == 0:
		// A worker that knows nothing of series must not get a step that starts from one.
		return !t.hasSeries() || p.Plan != 0
	case t.Repo == 0:
		return p.Plan != 0 || len(p.Filter.Tags)+len(p.Filter.Authors) > 0
	}
	return slices.Contains(p.Repos, t.Repo)
}

// bestFor returns the task that a claim by pattern takes, or nil: of the highest rank, one that the caller has not
// tried, and of those the oldest. It passes over what the caller gave back. It looks at all that is loaded, since a
// task that this batch has freed is not in the pool yet.
func (l *Ledger) bestFor(p *Pattern, caller Actor) *Record {
	key := caller.Key()
	var free []*Record
	for _, task := range l.posts {
		if !task.claimable() || !l.matches(p, task) {
			continue
		}
		if !slices.Contains(task.Task.ReleasedBy, key) && l.checkWorker(task, caller.Member) == nil {
			free = append(free, task)
		}
	}
	if len(free) == 0 {
		return nil
	}

	tries := func(task *Record) int {
		if task.Task.triedBy(caller) {
			return 1
		}
		return 0
	}
	return slices.MinFunc(free, func(a, b *Record) int {
		return cmp.Or(a.Task.rank()-b.Task.rank(), tries(a)-tries(b), cmp.Compare(a.ID, b.ID))
	})
}

func (t *Task) triedBy(a Actor) bool {
	return t.holder() == a || slices.Contains(t.PastHolders, a.Key())
}
