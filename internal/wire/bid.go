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

// Bid offers to do a task. The draft's body is the capability.
type Bid struct {
	By   Credential
	Task ID
	Draft

	Receipt     Receipt
	fingerprint Digest
}

func (b *Bid) Clean(policy Policy) error {
	f := form{policy: policy}
	f.text("capability", &b.Body, MaxBody)
	f.line("budget", &b.Budget, MaxLine)
	f.require(b.Budget != "", "budget is blank. Say in one line what the work will take, such as time or tokens.")
	b.fingerprint = b.By.digest("bid", b.Task.String(), b.Body, b.Budget)
	return f.err
}

func (b *Bid) Needs(n *Needs) {
	n.caller(b.By, b.Task)
	n.Meters = append(n.Meters, b.By.meter(LimitBids))
	b.needs(n)
}

func (b *Bid) Apply(l *Ledger) error {
	task, err := l.findTask(b.By, b.Task)
	if err != nil {
		return err
	}
	var last *Record
	for _, bid := range l.bids[task.ID] {
		if bid.Author == b.By.Member && bid.Bid.Stands() {
			last = bid
		}
	}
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
	bid := &Record{Kind: KindBid, Author: b.By.Member, Standing: Standing{Bid: BidOpen}, Draft: &b.Draft}
	l.write(bid, task, retry{fingerprint: b.fingerprint})
	task.Task.Bids++
	l.notify(NoticeBid, bid.Author, bid, task.Author)
	l.mention(bid, task.Author)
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
func (a *Award) Needs(n *Needs)   { n.caller(a.By, a.Bid) }

func (a *Award) Apply(l *Ledger) error {
	bid, err := l.find(a.By, a.Bid)
	if err != nil {
		return err
	}
	task := l.posts[bid.Thread]
	switch {
	case bid.Kind != KindBid:
		return Invalid.Errorf("Post %d is a %s, not a bid. thread lists a task's bids with their ids.", bid.ID, bid.Kind)
	case a.Task != 0 && a.Task != task.ID:
		return Invalid.Errorf("Bid %d is on task %d, not on %d. Check both ids.", bid.ID, task.ID, a.Task)
	case task.Author != a.By.Member:
		return Forbidden.Errorf("Only the author of task %d can award it.", task.ID)
	}
	if repeat := bid.Bid == BidAwarded && !task.Retracted; !repeat {
		if err := l.award(task, bid); err != nil {
			return err
		}
	}
	a.Awarded, a.Status = task.ID, l.status(task)
	return nil
}

func (l *Ledger) award(task, bid *Record) error {
	if err := l.requireOpen(task, "awarded"); err != nil {
		return err
	}
	if err := bid.requireShown("awarded"); err != nil {
		return err
	}
	if bid.Bid != BidOpen {
		return Conflict.Errorf("Bid %d is %s. Award one of the bids that thread lists now.", bid.ID, bid.Bid)
	}
	if l.handsFull(bid.Author) {
		return Conflict.Errorf("%s holds as many tasks as a member may. Award another bid, or try again later.", l.members[bid.Author].Handle)
	}
	bid.Bid = BidAwarded
	l.startHold(task, bid.Author, task.Author)
	task.Task.Awaiting, task.Task.LeaseUntil = true, l.Now.Add(AwardWait)
	l.step(Awarded, task.Author, bid)
	l.notify(Awarded, task.Author, task, bid.Author)
	return nil
}

func (l *Ledger) closeBid(bid *Record, to BidState) {
	bid.Bid = to
	l.posts[bid.Thread].Task.Bids--
}

// bidders returns the members with an open bid on the task.
func (l *Ledger) bidders(task *Record) []MemberID {
	var members []MemberID
	for _, bid := range l.bids[task.ID] {
		if bid.Bid == BidOpen {
			members = append(members, bid.Author)
		}
	}
	return members
}
