package wire

import "slices"

// How a plan and its steps keep each other up to date.

// IsPlan reports whether the post is the root of a plan.
func (r *Record) IsPlan() bool { return r.Task.Mode == ModePlan }

// steps returns a plan's steps. They are loaded when the plan is named, or its command needs WholePlans.
func (l *Ledger) steps(plan *Record) []*Record {
	var steps []*Record
	for _, id := range plan.Task.Steps {
		steps = append(steps, l.posts[id])
	}
	return steps
}

// stepsByName returns those of a plan's steps that are not cancelled.
func (l *Ledger) stepsByName(plan *Record) map[Digest]*Record {
	byName := map[Digest]*Record{}
	for _, step := range l.steps(plan) {
		if step.Task.State != StateCancelled {
			byName[step.Task.Name] = step
		}
	}
	return byName
}

// adopt makes a new task a step of a plan. Its caller gives it its place in the plan's Steps.
func (l *Ledger) adopt(plan, step *Record, by Actor) {
	step.Plan = plan.ID
	step.Task.takeTerms(plan.Task.PlanTerms)
	l.countUnfinished(plan, 1, by)
}

// takeTerms gives a step its plan's terms. A result can wait to land, or for approval, only under review.
func (t *Task) takeTerms(terms PlanTerms) {
	t.PlanTerms = terms
	if terms.hasSeries() || terms.Approve && t.State != StateDone {
		t.Review = true
	}
}

func finished(state State) bool { return state == StateDone || state == StateCancelled }

// tellPlan passes a step's change of state on to its plan.
func (l *Ledger) tellPlan(step *Record, from State, by Actor) {
	plan := l.posts[step.Plan]
	switch to := step.Task.State; {
	case plan == nil || finished(from) == finished(to):
	case finished(to):
		l.countUnfinished(plan, -1, by)
	default:
		l.countUnfinished(plan, 1, by)
	}
}

// countUnfinished keeps a plan done exactly while all its steps are done or cancelled.
func (l *Ledger) countUnfinished(plan *Record, change int, by Actor) {
	t := &plan.Task
	t.Unfinished += change
	t.Progress++

	switch {
	case t.State == StateOpen && t.Unfinished == 0:
		l.transition(plan, StateDone, Completed, by, plan)
		l.notify(Completed, nobody(), plan, plan.actor())
	case t.State == StateDone && t.Unfinished > 0:
		l.transition(plan, StateOpen, Resumed, by, plan)
	}
}

// cancelWithSteps cancels a task and what cannot be done without it: a plan's steps, or a step's dependents in its
// plan. Steps that are done stay.
func (l *Ledger) cancelWithSteps(task *Record, by Actor) {
	l.cancel(task, by)

	others := l.steps(task)
	if task.Plan != 0 {
		others = slices.DeleteFunc(l.dependents(task), func(r *Record) bool { return r.Plan != task.Plan })
	}
	for _, step := range others {
		if !finished(step.Task.State) {
			l.cancelWithSteps(step, by)
		}
	}
}

// stopsPlan reports whether a post keeps a plan from going on. With its text hidden, it has no check. A landed
// patch is withheld only by a moderator, so that flags and bans leave the series whole.
func stopsPlan(post, root *Record) bool {
	if root.IsPlan() {
		return post.Hidden() && (post == root || post.ID == root.Task.RevisedText)
	}
	inSeries := root.landed() && (post == root || post.ID == root.Task.Result)
	return inSeries && (post.HiddenByModerator || post.Purged)
}

// checkStop stops a post's plan, or lets it go on, after the post's standing has changed.
func (l *Ledger) checkStop(post *Record) {
	root := l.posts[post.Thread]
	plan := l.posts[root.Plan]
	if root.IsPlan() {
		plan = root
	}
	stops := stopsPlan(post, root)
	if plan == nil || stops == slices.Contains(plan.Task.Stopped, post.ID) {
		return
	}

	if stops {
		plan.Task.Stopped = with(plan.Task.Stopped, post.ID)
		l.notify(NoticeStuck, nobody(), plan, plan.actor())
	} else {
		plan.Task.Stopped = without(plan.Task.Stopped, post.ID)
	}
	plan.Task.Progress++
	for _, step := range l.steps(plan) {
		step.Task.PlanTerms = plan.Task.PlanTerms
		l.settle(step, nobody())
	}
}

// startFromSeriesEnd records how much of its plan's series a step's holder starts from.
func (l *Ledger) startFromSeriesEnd(task *Record) {
	if plan := l.posts[task.Plan]; plan != nil {
		task.Task.Onto = plan.Task.SeriesLength
	}
}
