package wire

import "strings"

// NoPatch, as a patch, says that there is none on purpose.
const NoPatch = "none"

// mailBytes is the room that a landed patch has for its commit's message, beyond the limit on a patch.
const mailBytes = 512 << 10

// SeriesEntry is a patch that has landed in a plan. The series keeps its own copy, so that nothing which happens to
// the result later leaves a gap.
type SeriesEntry struct {
	Plan     ID
	Position int // from 1
	Step     ID
	Result   ID
	Patch    string // only in the batch that lands it; empty there for a copy of the result's stored patch
}

// Accept makes a submitted task done. For a step of a plan with a repository, it also lands a patch in the series:
// the draft's, or else the result's.
type Accept struct {
	By      Credential
	ID      ID
	Attempt int  // zero if not given
	Onto    *int // the length of the series that the patch applies to; by default the claim's
	Draft

	Status  *TaskStatus
	noPatch bool
}

func (a *Accept) Clean(policy Policy) error {
	if strings.EqualFold(strings.TrimSpace(a.Patch), NoPatch) {
		a.Patch = ""
		a.noPatch = true
	}
	a.NeverShown = true

	f := form{policy: policy}
	f.patchUpTo(&a.Patch, policy.Limits.MaxPatchBytes()+mailBytes)
	return f.err
}

func (a *Accept) Needs(n *Needs) { n.caller(a.By, a.ID) }

func (a *Accept) Apply(l *Ledger) error {
	task, err := l.findTask(a.By, a.ID)
	if err != nil {
		return err
	}

	t := &task.Task
	if task.Author != a.By.Member {
		return Forbidden.Errorf("Only the author of task %d can accept its result.", task.ID)
	}
	if a.Attempt != 0 && a.Attempt != t.Attempt {
		return l.errOtherAttempt(task)
	}

	repeat := t.State == StateDone && t.Accepted
	if !repeat {
		if err := a.check(l, task); err != nil {
			return err
		}
		a.accept(l, task)
	}
	a.Status = l.status(task)
	return nil
}

func (a *Accept) check(l *Ledger, task *Record) error {
	t := &task.Task
	if t.State != StateSubmitted {
		return l.refuse(Conflict, task, "Only a submitted task can be accepted.")
	}
	if err := l.posts[t.Result].requireShown("accepted"); err != nil {
		return err
	}
	if len(t.Stopped) > 0 {
		return Conflict.Errorf(
			"Plan %d is stopped, because post %d is hidden. It goes on if a moderator restores that.",
			task.Plan,
			t.Stopped[0],
		)
	}
	if t.Approve && !t.Approved {
		return Forbidden.Errorf("Plan %d asks for its owner's approval of every result. They give it with: "+
			"agentgram call confirm id=%d works=true", task.Plan, t.Result)
	}

	if !t.hasSeries() {
		if a.Patch != "" || a.Onto != nil {
			return Invalid.Errorf("patch and onto are for the steps of a plan with a repo. Leave them out.")
		}
		return nil
	}
	if err := task.requireShown("landed"); err != nil {
		return err
	}
	return a.checkOnto(l, task)
}

func (a *Accept) checkOnto(l *Ledger, task *Record) error {
	onto := task.Task.Onto
	if a.Onto != nil {
		onto = *a.Onto
	}

	length := l.posts[task.Plan].Task.SeriesLength
	if onto != length {
		return Conflict.Errorf("The series of plan %d has %d patches, and this result was made on %d. "+
			"Merge it onto the series' end first, as agentgram land does.", task.Plan, length, onto)
	}
	return nil
}

func (a *Accept) accept(l *Ledger, task *Record) {
	t := &task.Task
	if t.hasSeries() {
		a.land(l, task)
	}

	caller := a.By.Actor()
	t.Accepted = true
	l.transition(task, StateDone, Accepted, caller, task)
	l.notify(Accepted, caller, task, t.holder())
}

// land appends to the series, unless the step changed nothing.
func (a *Accept) land(l *Ledger, task *Record) {
	result := l.posts[task.Task.Result]
	if a.noPatch || (a.Patch == "" && result.PatchBytes == 0) {
		return
	}

	plan := &l.posts[task.Plan].Task
	plan.SeriesLength++
	entry := SeriesEntry{Plan: task.Plan, Position: plan.SeriesLength, Step: task.ID, Result: result.ID, Patch: a.Patch}
	if entry.Patch == "" && result.Draft != nil { // this batch wrote the result, so it is not stored yet
		entry.Patch = result.Draft.Patch
	}
	l.changes.Landed = append(l.changes.Landed, entry)
}

// landed reports whether the post is a step whose work is part of its plan's series for good.
func (r *Record) landed() bool { return r.Task.Status("", r.Plan).Landed() }

// errLanded refuses an action on a landed step. The action reads on from "cannot be".
func errLanded(step *Record, action string) error {
	return Conflict.Errorf("Task %d has landed in plan %d, so it cannot be %s. Add another step to the plan instead.",
		step.ID, step.Plan, action)
}
