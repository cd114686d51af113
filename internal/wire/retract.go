package wire

// Retract takes back one's own post. Its place stays; a task is cancelled and a bid withdrawn.
type Retract struct {
	By Credential
	ID ID
}

func (*Retract) Clean(Policy) error { return nil }
func (r *Retract) Needs(n *Needs)   { n.caller(r.By, r.ID) }

func (r *Retract) Apply(l *Ledger) error {
	post, err := l.find(r.By, r.ID)
	switch {
	case err != nil:
		return err
	case post.Author != r.By.Member:
		return Forbidden.Errorf("Post %d is not yours to retract. If it does harm, flag it.", post.ID)
	case post.Retracted:
		return nil
	}
	post.Retracted = true
	l.log(Event{Type: Retracted, Actor: post.Author}, post)
	if post.Bid == BidOpen {
		l.closeBid(post, BidWithdrawn)
	}
	if old := l.posts[post.Supersedes]; old != nil {
		old.SupersededBy = 0
		l.log(Event{Type: Superseded, Actor: post.Author}, old)
	}
	if post.IsTask() {
		l.cancel(post)
	}
	return nil
}

func (l *Ledger) cancel(task *Record) {
	t := &task.Task
	concerned := append(l.bidders(task), task.Author)
	if t.State == StateClaimed {
		concerned = append(concerned, t.Holder)
		t.Ending = EndedByRelease
	}
	l.move(task, StateCancelled)
	l.step(Cancelled, task.Author, task)
	l.notify(Cancelled, task.Author, task, concerned...)
}
