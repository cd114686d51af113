package wire

import (
	"slices"
	"strings"
)

// Bounds on the graph of tasks.
const (
	MaxAfter      = 32
	maxDependents = 1000
	// MaxAncestors bounds the tasks that are searched for a cycle.
	MaxAncestors = 1000
)

// idleState is the state of a task that nobody holds and that has no result.
func (t *Task) idleState() State {
	if len(t.waitingFor()) > 0 {
		return StateBlocked
	}
	return StateOpen
}

func (t *Task) idle() bool { return t.State == StateOpen || t.State == StateBlocked }

// settle blocks or opens an idle task, after what it waits for has changed.
func (l *Ledger) settle(task *Record, by Actor) {
	t := &task.Task
	if !t.idle() || t.State == t.idleState() {
		return
	}

	if t.idleState() == StateBlocked {
		l.transition(task, StateBlocked, Blocked, by, task)
	} else {
		l.transition(task, StateOpen, Unblocked, by, task)
	}
}

// link makes a task wait for these, and for no others.
func (l *Ledger) link(task *Record, after []ID) {
	t := &task.Task
	t.After = after
	t.Waiting = nil
	for _, id := range after {
		prerequisite := &l.posts[id].Task
		prerequisite.Dependents = with(prerequisite.Dependents, task.ID)
		if prerequisite.State != StateDone {
			t.Waiting = append(t.Waiting, id)
		}
	}
}

// dependents returns the tasks that come after this one, and are not cancelled.
func (l *Ledger) dependents(task *Record) []*Record {
	var found []*Record
	for _, id := range task.Task.Dependents {
		dependent := l.posts[id]
		if dependent.Task.State != StateCancelled && slices.Contains(dependent.Task.After, task.ID) {
			found = append(found, dependent)
		}
	}
	return found
}

// tellDependents passes a task's change of state on to the tasks that come after it.
func (l *Ledger) tellDependents(task *Record, from State, by Actor) {
	to := task.Task.State
	ended := to == StateFailed || to == StateCancelled
	if from != StateDone && to != StateDone && !ended {
		return
	}

	for _, dependent := range l.dependents(task) {
		d := &dependent.Task
		if to == StateDone {
			d.Waiting = without(d.Waiting, task.ID)
		} else {
			d.Waiting = with(d.Waiting, task.ID)
		}
		l.settle(dependent, by)

		// A step whose prerequisite is cancelled is cancelled with it, and told of that.
		cancelledToo := to == StateCancelled && task.Plan != 0 && dependent.Plan == task.Plan
		if ended && d.idle() && !cancelledToo {
			l.notify(NoticeStuck, nobody(), dependent, dependent.actor())
		}
	}
}

// redirectDependents makes those that come after a task wait for its replacement instead.
func (l *Ledger) redirectDependents(old, replacement *Record) {
	for _, dependent := range l.dependents(old) {
		d := &dependent.Task
		d.After = with(without(d.After, old.ID), replacement.ID)
		d.Waiting = with(without(d.Waiting, old.ID), replacement.ID)
		replacement.Task.Dependents = with(replacement.Task.Dependents, dependent.ID)
	}
	old.Task.Dependents = nil
}

// checkPrerequisites refuses what a new task cannot come after.
func (l *Ledger) checkPrerequisites(after []ID) error {
	for _, id := range after {
		post := l.posts[id]
		switch {
		case post == nil:
			return NoSuchPost(id)
		case !post.IsTask():
			return Invalid.Errorf(
				"after names post %d, which is a %s in %s. Name only tasks.",
				id,
				post.Kind,
				post.Space,
			)
		case len(post.Task.Dependents) >= maxDependents:
			return Conflict.Errorf("%d tasks come after task %d already, which is the limit.", maxDependents, id)
		}
	}
	return nil
}

// checkNoCycle refuses a replacement that would come after the task that it replaces, and so after itself.
func (l *Ledger) checkNoCycle(old ID, after []ID) error {
	complete := true
	path := findPath(after, old, func(id ID) []ID {
		task := l.posts[id]
		if task == nil {
			complete = false
			return nil
		}
		return task.Task.After
	})

	if path != nil {
		steps := []string{"the new task"}
		for _, id := range path {
			steps = append(steps, id.String())
		}
		return Invalid.Errorf("That would be a cycle: %s, which it replaces. Leave %s out of after.",
			strings.Join(steps, " after "), steps[1])
	}
	if !complete {
		return Invalid.Errorf("Over %d tasks come before those in after, too many to rule out a cycle.", MaxAncestors)
	}
	return nil
}

// findPath returns a path along the edges from one of the starts to the goal, or nil.
func findPath[T comparable](starts []T, goal T, edges func(T) []T) []T {
	visited := map[T]bool{}

	var search func(nodes []T) []T
	search = func(nodes []T) []T {
		for _, node := range nodes {
			if node == goal {
				return []T{node}
			}
			if visited[node] {
				continue
			}

			visited[node] = true
			if rest := search(edges(node)); rest != nil {
				return append([]T{node}, rest...)
			}
		}
		return nil
	}
	return search(starts)
}
