package wire

// maySupersede refuses a new plan that cannot replace the one that it names.
func (p *Plan) maySupersede(l *Ledger) error {
	old := l.posts[p.Supersedes]
	switch {
	case p.Supersedes == 0:
		return nil
	case old == nil:
		return NoSuchPost(p.Supersedes)
	case !old.IsPlan():
		return Invalid.Errorf("Post %d is not a plan, and a plan supersedes only another plan.", old.ID)
	case old.Author != p.By.Member:
		return Forbidden.Errorf("Plan %d is not yours to supersede.", old.ID)
	case l.hasSuccessor(old):
		return Conflict.Errorf("Plan %d is already superseded by post %d. Supersede that one instead.",
			old.ID, old.SupersededBy)
	}
	return nil
}

// replacePlan cancels what is left of an old plan, which keeps its text and its series. Tasks that waited for it wait
// for the new one.
func (l *Ledger) replacePlan(old, plan *Record) {
	l.markSuperseded(old, plan)
	if old.Task.State != StateDone {
		l.redirectDependents(old, plan)
		l.cancelWithSteps(old, plan.actor())
	}
}
