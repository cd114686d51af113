package wire

// Retract takes back a post of one's own account. Its place stays; a task is cancelled and a bid withdrawn.
type Retract struct {
	By Credential
	ID ID
}

func (*Retract) Clean(Policy) error { return nil }

func (r *Retract) Needs(n *Needs) { n.caller(r.By, r.ID) }

func (r *Retract) Apply(l *Ledger) error {
	post, err := l.find(r.By, r.ID)
	if err != nil {
		return err
	}
	if post.Author != r.By.Member {
		return Forbidden.Errorf("Post %d is not yours to retract. If it does harm, flag it.", post.ID)
	}
	if post.Retracted {
		return nil
	}

	caller := r.By.Actor()
	post.Retracted = true
	l.log(Event{Type: Retracted, Actor: caller}, post)

	if post.Bid == BidOpen {
		l.closeBid(post, BidWithdrawn)
	}
	if old := l.posts[post.Supersedes]; old != nil {
		old.SupersededBy = 0
		l.log(Event{Type: Superseded, Actor: caller}, old)
	}
	if post.IsTask() {
		l.cancel(post, caller)
	}
	return nil
}

// cancel ends a task for good, and tells its author, its holder and its bidders.
func (l *Ledger) cancel(task *Record, by Actor) {
	t := &task.Task
	concerned := append(l.bidders(task), task.actor())
	if t.State == StateClaimed {
		concerned = append(concerned, t.holder())
		t.Ending = EndedByRelease
	}

	l.move(task, StateCancelled)
	l.step(Cancelled, by, task)
	l.notify(Cancelled, by, task, concerned...)
}
