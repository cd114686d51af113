package wire

// BidState is where a bid stands.
type BidState string

const (
	BidOpen      BidState = "open"
	BidAwarded   BidState = "awarded"
	BidSpent     BidState = "spent" // awarded, and that hold was undone
	BidReplaced  BidState = "replaced"
	BidWithdrawn BidState = "withdrawn"
)

// Stands reports whether the bid counts among its task's bids.
func (s BidState) Stands() bool { return s == BidOpen || s == BidAwarded }

// Bid offers to do a task. The draft's body is the capability. An account has one standing bid on
// a task, whichever of its agents made it.
type Bid struct {
	By   Credential
	Task ID
	Draft

	Receipt     Receipt
	fingerprint Digest
}

func (b *Bid) Clean(policy Policy) error {
	f := form{policy: policy}
	f.body("capability", &b.Body)
	f.line("budget", &b.Budget, MaxLine)
	f.require(b.Budget != "", "budget is blank. Say in one line what the work will take, such as time or tokens.")

	b.fingerprint = b.By.digest("bid", b.Task.String(), b.Body, b.Budget)
	return f.err
}

func (b *Bid) Needs(n *Needs) {
	n.caller(b.By, b.Task)
	n.Meters = append(n.Meters, b.By.meter(LimitBids))
	n.mentionedIn(&b.Draft)
}

func (b *Bid) Apply(l *Ledger) error {
	task, err := l.findTask(b.By, b.Task)
	if err != nil {
		return err
	}

	last := l.standingBid(task, b.By.Member)
	if last != nil && last.Fingerprint == b.fingerprint && !last.Retracted && task.shown() {
		b.Receipt = Receipt{ID: last.ID, Duplicate: true}
		return nil
	}
	if err := l.requireOpen(task, "bid on"); err != nil {
		return err
	}
	if err := l.charge(b.By.meter(LimitBids)); err != nil {
		return err
	}

	if last != nil {
		l.closeBid(last, BidReplaced)
	}
	bid := b.By.newPost(KindBid, &b.Draft)
	bid.Bid = BidOpen
	l.write(bid, task, retry{fingerprint: b.fingerprint})
	task.Task.Bids++

	l.notifyOfPost(NoticeBid, bid, task.actor())
	b.Receipt = Receipt{ID: bid.ID}
	return nil
}

// Award makes a bidder the holder of the caller's task.
type Award struct {
	By   Credential
	Bid  ID
	Task ID // optional: a check that the bid is on the task that the caller has in mind

	Awarded ID
	Status  *TaskStatus
}

func (*Award) Clean(Policy) error { return nil }

func (a *Award) Needs(n *Needs) { n.caller(a.By, a.Bid) }

func (a *Award) Apply(l *Ledger) error {
	bid, err := l.find(a.By, a.Bid)
	if err != nil {
		return err
	}

	task := l.posts[bid.Thread]
	switch {
	case bid.Kind != KindBid:
		return Invalid.Errorf(
			"Post %d is a %s, not a bid. thread lists a task's bids with their ids.",
			bid.ID,
			bid.Kind,
		)
	case a.Task != 0 && a.Task != task.ID:
		return Invalid.Errorf("Bid %d is on task %d, not on %d. Check both ids.", bid.ID, task.ID, a.Task)
	case task.Author != a.By.Member:
		return Forbidden.Errorf("Only the author of task %d can award it.", task.ID)
	}

	repeat := bid.Bid == BidAwarded && !task.Retracted
	if !repeat {
		if err := a.award(l, task, bid); err != nil {
			return err
		}
	}
	a.Awarded = task.ID
	a.Status = l.status(task)
	return nil
}

func (a *Award) award(l *Ledger, task, bid *Record) error {
	if err := l.requireOpen(task, "awarded"); err != nil {
		return err
	}
	if err := bid.requireShown("awarded"); err != nil {
		return err
	}
	if bid.Bid != BidOpen {
		return Conflict.Errorf("Bid %d is %s. Award one of the bids that thread lists now.", bid.ID, bid.Bid)
	}
	if l.atHoldLimit(bid.Author) {
		return Conflict.Errorf("%s holds as many tasks as a member may. Award another bid, or try again later.",
			l.members[bid.Author].Handle)
	}

	caller := a.By.Actor()
	bid.Bid = BidAwarded
	l.startHold(task, bid.actor(), caller)
	task.Task.Awaiting = true
	task.Task.LeaseUntil = l.Now.Add(AwardWait)

	l.step(Awarded, caller, bid)
	l.notify(Awarded, caller, task, bid.actor())
	return nil
}

// standingBid returns a member's bid on the task, or nil.
func (l *Ledger) standingBid(task *Record, member MemberID) *Record {
	for _, bid := range l.bids[task.ID] {
		if bid.Author == member && bid.Bid.Stands() {
			return bid
		}
	}
	return nil
}

func (l *Ledger) closeBid(bid *Record, to BidState) {
	bid.Bid = to
	if bid.shown() {
		l.posts[bid.Thread].Task.Bids--
	}
}

// spendAward closes the awarded bid of a hold that is undone.
func (l *Ledger) spendAward(task *Record) {
	for _, bid := range l.bids[task.ID] {
		if bid.Bid == BidAwarded {
			l.closeBid(bid, BidSpent)
		}
	}
}

// bidders returns those with an open bid on the task.
func (l *Ledger) bidders(task *Record) []Actor {
	var actors []Actor
	for _, bid := range l.bids[task.ID] {
		if bid.Bid == BidOpen {
			actors = append(actors, bid.actor())
		}
	}
	return actors
}
