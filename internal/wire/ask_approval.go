package wire

// AskApproval puts a submitted step on its owner's desk. Only land can tell that a patch changes what agents or CI
// obey, since only it has the repository.
type AskApproval struct {
	By      Credential
	ID      ID
	Attempt int

	Status *TaskStatus
}

func (*AskApproval) Clean(Policy) error { return nil }

func (a *AskApproval) Needs(n *Needs) { n.caller(a.By, a.ID) }

func (a *AskApproval) Apply(l *Ledger) error {
	task, err := l.findTask(a.By, a.ID)
	if err != nil {
		return err
	}

	t := &task.Task
	switch {
	case task.Author != a.By.Member:
		return Forbidden.Errorf("Only the author of task %d can ask for its approval.", task.ID)
	case t.State != StateSubmitted || !t.hasSeries():
		return l.refuse(Conflict, task, "Only a submitted step of a plan with a repo can wait for approval.")
	case a.Attempt != t.Attempt:
		return l.errOtherAttempt(task)
	}

	if !t.Approved && !task.awaitsApproval() {
		t.ApprovalAsked = t.Result
		l.step(ApprovalAsked, a.By.Actor(), l.posts[t.Result])
	}
	a.Status = l.status(task)
	return nil
}
