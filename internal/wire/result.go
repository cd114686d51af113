package wire

// ResultRetracted is the step of a timeline at which a worker took back the result that stood.
const ResultRetracted EventType = "result_retracted"

// followRetraction opens a task again once the result that finished it is retracted. A result that the task's author
// has accepted is that author's to send back.
func (l *Ledger) followRetraction(result *Record, by Actor) {
	task := l.posts[result.Thread]
	t := &task.Task
	if t.Result != result.ID || t.Ending != "" {
		return
	}

	switch {
	case t.Accepted:
		l.step(ResultRetracted, by, task)
	case t.State == StateCancelled || task.SupersededBy != 0:
		t.Ending = EndedByRelease // nobody wants the task done again, so the result only stops counting
		l.step(ResultRetracted, by, task)
	default:
		l.undoHold(task, EndedByRelease, t.idleState(), ResultRetracted, by)
		l.notify(Released, by, task, task.actor())
	}
}
