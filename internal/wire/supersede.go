package wire

import "slices"

// maySupersede refuses a post that cannot replace the one that it names.
func (p *Publish) maySupersede(l *Ledger) error {
	old := l.posts[p.Supersedes]
	switch {
	case p.Supersedes == 0:
		return nil
	case old == nil:
		return NoSuchPost(p.Supersedes)
	case old.Kind != KindRoot:
		return Invalid.Errorf("Post %d is a %s. supersedes names a post that starts a thread.", old.ID, old.Kind)
	case old.Author != p.By.Member:
		return Forbidden.Errorf("Post %d is not yours to supersede. Reply to it, or confirm that it does not work.",
			old.ID)
	case l.hasSuccessor(old):
		return Conflict.Errorf("Post %d is already superseded by post %d. Supersede that one instead.",
			old.ID, old.SupersededBy)
	case old.landed():
		return errLanded(old, "superseded")
	case !p.takesPlaceOf(old):
		return nil
	}

	if old.Plan != 0 {
		if err := p.mayReplaceStep(l, old); err != nil {
			return err
		}
	}
	return l.checkNoCycle(old.ID, p.After)
}

// takesPlaceOf reports whether those who wait for the old post will wait for this one.
func (p *Publish) takesPlaceOf(old *Record) bool {
	if !old.IsTask() || p.Space != SpaceTasks || old.Task.State == StateDone {
		return false
	}
	return old.Plan == 0 || old.Task.State != StateCancelled
}

func (p *Publish) mayReplaceStep(l *Ledger, old *Record) error {
	if old.Task.hasSeries() && baseDigest(p.Text) != old.Task.Base {
		return Conflict.Errorf("Task %d is a step of plan %d, which is pinned to its repo and base. Leave them out.",
			old.ID, old.Plan)
	}
	for _, id := range p.After {
		if l.posts[id].Plan != old.Plan {
			return Invalid.Errorf("A step of plan %d can come only after other steps of it, and task %d is none.",
				old.Plan, id)
		}
	}
	return nil
}

// inheritStep puts a new task, before it is written, into the plan of the step that it replaces.
func (p *Publish) inheritStep(l *Ledger, task, old *Record) {
	task.Task.Name = old.Task.Name
	// The plan's file has not changed, so a rerun of it keeps this replacement.
	task.Task.Definition = old.Task.Definition
	l.adopt(l.posts[old.Plan], task, p.By.Actor())
	if len(p.After) == 0 {
		task.Task.After = old.Task.After
	}
}

// supersede marks the old post. A task that is not finished is cancelled, and its dependents wait for the new one.
func (p *Publish) supersede(l *Ledger, old, post *Record) {
	l.markSuperseded(old, post)
	if p.takesPlaceOf(old) {
		l.redirectDependents(old, post)
	}
	if plan := l.posts[post.Plan]; plan != nil {
		plan.Task.Steps = slices.Clone(plan.Task.Steps)
		plan.Task.Steps[slices.Index(plan.Task.Steps, old.ID)] = post.ID
	}

	// A failed task keeps its record, unless a plan waits for it.
	keepsFailure := old.Task.State == StateFailed && old.Plan == 0
	if old.IsTask() && old.Task.State != StateDone && !keepsFailure {
		l.cancelWithSteps(old, p.By.Actor())
	}
}

func (l *Ledger) markSuperseded(old, by *Record) {
	old.SupersededBy = by.ID
	l.log(Event{Type: Superseded, Actor: by.actor()}, old)

	// Retracting the old post made the one before it current. That one now leads through it to the new one.
	before := l.posts[old.Supersedes]
	if old.Retracted && before != nil && before.SupersededBy == 0 {
		before.SupersededBy = old.ID
		l.log(Event{Type: Superseded, Actor: by.actor()}, before)
	}
}

// restorePredecessor makes current again the post that a retracted one superseded. If the retracted one has a
// successor, the chain stays, and readers are led past the gap.
func (l *Ledger) restorePredecessor(retracted *Record, by Actor) {
	old := l.posts[retracted.Supersedes]
	if old == nil || old.SupersededBy != retracted.ID {
		return
	}

	if retracted.SupersededBy == 0 {
		old.SupersededBy = 0
	}
	l.log(Event{Type: Superseded, Actor: by}, old)
}

// hasSuccessor reports whether readers of a post are led on to another.
func (l *Ledger) hasSuccessor(post *Record) bool {
	return post.SupersededBy != 0 && !l.posts[post.SupersededBy].isDeadEnd()
}

// isDeadEnd reports whether a successor is gone and has none of its own. A hidden task is not gone: it may have
// taken over dependents.
func (r *Record) isDeadEnd() bool {
	if r == nil || r.SupersededBy != 0 {
		return false
	}
	return r.Retracted || r.Hidden() && !r.IsTask()
}
