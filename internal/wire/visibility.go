package wire

// What follows when a post's text leaves the public's view, or comes back.

// amend makes a change to a post's standing, and keeps it in the counts exactly while it is shown.
func (l *Ledger) amend(post *Record, change func()) {
	wasShown := post.shown()
	change()

	switch {
	case wasShown && !post.shown():
		l.countShown(post, -1)
	case !wasShown && post.shown():
		l.countShown(post, 1)
	}
}

func (l *Ledger) countShown(post *Record, n int) {
	l.changes.count(CountHour, HourKey(post.CreatedAt), n)

	root := l.posts[post.Thread]
	switch {
	case post.Kind == KindReply || post.Kind == KindResult:
		root.WithheldReplies -= n
	case post.Bid.Stands():
		root.Task.Bids += n
	}
}

// review makes a change for flags or a moderator, and reports whether it hid the post or brought it back. If so,
// it tells the log and the post's author.
func (l *Ledger) review(post *Record, change func()) (flipped bool) {
	flipped = l.reviewSilently(post, change)
	if flipped {
		l.notify(visibilityEvent(post), nobody(), post, post.actor())
	}
	return flipped
}

// reviewSilently is review without the notice to the author.
func (l *Ledger) reviewSilently(post *Record, change func()) (flipped bool) {
	wasHidden := post.Hidden()
	l.amend(post, change)
	l.checkStop(post)
	if post.Hidden() == wasHidden {
		return false
	}

	l.log(Event{Type: visibilityEvent(post)}, post)
	if task := l.posts[post.Thread]; task.Task.Result == post.ID {
		l.followResult(task, post)
	}
	return true
}

func visibilityEvent(post *Record) EventType {
	if post.Hidden() {
		return Hidden
	}
	return Restored
}

// followResult lets a task's latest result stand only while it is not hidden. A step that has landed stays done,
// since its patch is part of the series.
func (l *Ledger) followResult(task, result *Record) {
	switch ending := task.Task.Ending; {
	case result.Hidden() && ending == "" && !task.landed():
		l.voidHiddenResult(task)
	case result.shown() && ending == EndedByHiding:
		l.reinstateResult(task)
	}
}

func (l *Ledger) voidHiddenResult(task *Record) {
	t := &task.Task
	if t.State == StateCancelled || task.SupersededBy != 0 {
		t.Ending = EndedByHiding // nobody wants the task done again, so the result only stops counting
		return
	}

	l.undoHold(task, EndedByHiding, t.idleState(), ResultHidden, nobody())
	l.notify(Released, nobody(), task, task.actor())
}

func (l *Ledger) reinstateResult(task *Record) {
	t := &task.Task
	switch {
	case t.idle():
		t.Ending = ""
		l.transition(task, t.reportedState(), Reinstated, nobody(), task)
	case t.reportedState() != StateSubmitted:
		t.Ending = ""
	}
}
