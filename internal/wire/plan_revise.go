package wire

import "slices"

func (p *Plan) revise(l *Ledger) error {
	plan := l.posts[p.ID]
	if err := p.mayRevise(plan); err != nil {
		return err
	}
	earlier := l.stepsByName(plan)
	if err := p.checkAfter(earlier); err != nil {
		return err
	}

	added, total := p.countSteps(earlier)
	if total > MaxSteps {
		return Invalid.Errorf("With those that are done, the plan would have %d steps, and the limit is %d. "+
			"Start a new plan.", total, MaxSteps)
	}
	newText := p.definition != plan.Task.Definition
	if err := l.charge(p.meters(newText, added)...); err != nil {
		return err
	}

	// Posts are never edited, so a new text is a reply that the plan points to.
	if newText {
		p.Tags = nil
		text := p.By.newPost(KindReply, &p.Draft)
		l.write(text, plan, retry{})
		plan.Task.Stopped = without(plan.Task.Stopped, plan.Task.RevisedText)
		plan.Task.RevisedText = text.ID
		plan.Task.Definition = p.definition
	}
	newTerms := plan.Task.Approve != p.Approve || !slices.Equal(plan.Task.Workers, p.Workers)
	plan.Task.Workers = p.Workers
	plan.Task.Approve = p.Approve
	if newText || newTerms || added > 0 || total != len(earlier) {
		l.step(Revised, p.By.Actor(), plan)
	}

	p.placeSteps(l, plan, earlier)
	p.Receipt = Receipt{ID: plan.ID}
	return nil
}

func (p *Plan) mayRevise(plan *Record) error {
	switch {
	case plan == nil:
		return NoSuchPost(p.ID)
	case !plan.IsPlan():
		return Invalid.Errorf("Post %d is not a plan. Leave out id to post a new one.", plan.ID)
	case plan.Author != p.By.Member:
		return Forbidden.Errorf("Plan %d is not yours to revise.", plan.ID)
	case plan.Task.State == StateCancelled:
		return Conflict.Errorf("Plan %d is cancelled. Leave out id to post a new one.", plan.ID)
	}

	if err := plan.requireShown("revised"); err != nil {
		return err
	}
	if baseDigest(p.Text) != plan.Task.Base {
		return Conflict.Errorf("Plan %d is pinned to its repo and base. Leave them out, or post a new plan.", plan.ID)
	}
	return nil
}

// stays reports whether a step of the plan so far stands for the given one. What is done always does.
func stays(old *Record, given *PlanStep) bool {
	return old != nil && (old.Task.State == StateDone || old.Task.Definition == given.definition)
}

// countSteps returns how many steps the revision adds or replaces, and how many the plan then has.
func (p *Plan) countSteps(earlier map[Digest]*Record) (added, total int) {
	names := map[Digest]bool{}
	for i := range p.Steps {
		name := nameDigest(p.Steps[i].Name)
		names[name] = true
		if !stays(earlier[name], &p.Steps[i]) {
			added++
		}
	}

	for name, old := range earlier {
		if old.Task.State == StateDone {
			names[name] = true
		}
	}
	return added, len(names)
}

// placeSteps makes the plan's steps be the given ones, and those of its earlier ones that are done.
func (p *Plan) placeSteps(l *Ledger, plan *Record, earlier map[Digest]*Record) {
	caller := p.By.Actor()
	before := l.steps(plan)

	// New steps come first, so that the plan never looks finished in between.
	placed := make([]*Record, len(p.Steps))
	byName := map[Digest]*Record{}
	for i := range p.Steps {
		placed[i] = p.placeStep(l, plan, &p.Steps[i], earlier[nameDigest(p.Steps[i].Name)])
		byName[placed[i].Task.Name] = placed[i]
	}

	plan.Task.Steps = nil
	for _, old := range before {
		switch {
		case slices.Contains(placed, old):
		case old.Task.State == StateDone:
			byName[old.Task.Name] = old
			plan.Task.Steps = append(plan.Task.Steps, old.ID)
		default:
			l.cancel(old, caller)
		}
	}

	for i, step := range placed {
		plan.Task.Steps = append(plan.Task.Steps, step.ID)
		step.Task.takeTerms(plan.Task.PlanTerms)
		if step.Task.State == StateDone {
			continue
		}

		var after []ID
		for _, name := range p.Steps[i].After {
			after = append(after, byName[nameDigest(name)].ID)
		}
		l.link(step, after)

		switch {
		case !slices.Contains(before, step):
			step.Task.State = step.Task.idleState()
		case step.Task.State == StateFailed:
			l.retry(step, caller)
		default:
			l.settle(step, caller)
		}
	}
}

// placeStep returns the task for a given step: the old one of its name if that stays, or else a new one.
func (p *Plan) placeStep(l *Ledger, plan *Record, given *PlanStep, old *Record) *Record {
	if stays(old, given) {
		return old
	}

	step := p.By.newTask(&given.Draft, ModeClaim, DefaultLeaseMinutes)
	step.Task.Priority = given.Priority
	step.Task.Name = nameDigest(given.Name)
	step.Task.Definition = given.definition
	l.adopt(plan, step, p.By.Actor())
	if old != nil {
		step.Supersedes = old.ID
	}
	l.write(step, nil, retry{})

	if old != nil {
		l.markSuperseded(old, step)
		l.redirectDependents(old, step)
	}
	return step
}
