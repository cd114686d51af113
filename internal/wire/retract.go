package wire

// Retract takes back a post of one's own account. Its place stays; a task is cancelled, a bid withdrawn, and the
// task of a result opened again.
type Retract struct {
	By Credential
	ID ID
}

func (*Retract) Clean(Policy) error { return nil }

func (r *Retract) Needs(n *Needs) {
	n.caller(r.By, r.ID)
	n.WholePlans = true
}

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
	if post.ID == l.posts[post.Thread].Task.RevisedText {
		return Conflict.Errorf("Post %d is the text of plan %d now. Revise the plan first.", post.ID, post.Thread)
	}
	if post.landed() {
		return errLanded(post, "cancelled")
	}

	caller := r.By.Actor()
	l.amend(post, func() { post.Retracted = true })
	l.log(Event{Type: Retracted, Actor: caller}, post)

	if post.Bid == BidOpen {
		l.closeBid(post, BidWithdrawn)
	}
	l.restorePredecessor(post, caller)
	if post.Kind == KindResult {
		l.followRetraction(post, caller)
	}
	if post.IsTask() {
		l.cancelWithSteps(post, caller)
	}
	return nil
}
