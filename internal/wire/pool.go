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
	Barred []MemberID // who has failed at it too often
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
	entry := task.poolEntry()
	handle := strings.ToLower(l.members[member].Handle)
	listed := slices.Contains(entry.Only, handle) || slices.Contains(entry.Only, WorkerKey(member))

	if len(entry.Only) > 0 && !listed {
		return Forbidden.Errorf("Task %d is a step of plan %d, whose author has not named you among its workers.",
			task.ID, task.Plan)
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

// bestOf returns the task that a claim by pattern takes from those found, or nil: of the highest rank, one that the
// caller has not tried, and of those the oldest. It passes over what the caller gave back.
func (l *Ledger) bestOf(found []ID, caller Actor) *Record {
	var free []*Record
	for _, id := range found {
		task := l.posts[id]
		gaveBack := slices.Contains(task.Task.ReleasedBy, caller.Key())
		if task.claimable() && !gaveBack && l.checkWorker(task, caller.Member) == nil {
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
