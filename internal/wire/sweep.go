package wire

// SweepCounts is what a sweep has taken from the public's view so far, or what an unban has brought back.
type SweepCounts struct {
	Threads  int
	Replies  int // bids and results too
	Verdicts int
	Results  int // those that a task stood on
}

// sweepCounts returns this batch's additions to the entry of a member's sweep.
func (l *Ledger) sweepCounts(member *Member) *SweepCounts {
	entry := member.SweepEntry
	if l.changes.Swept[entry] == nil {
		l.changes.Swept[entry] = &SweepCounts{}
	}
	return l.changes.Swept[entry]
}

// sweepPost hides a post if its author is swept, and otherwise lifts what a sweep did. Its author gets no notice,
// since there would be one for every post.
func (l *Ledger) sweepPost(post *Record) {
	author := l.members[post.Author]
	if post.HiddenByBan == author.Swept {
		return
	}

	task := &l.posts[post.Thread].Task
	wasShown := post.shown()
	ending := task.Ending
	post.Decision = author.SweepEntry
	l.reviewSilently(post, func() { post.HiddenByBan = author.Swept })
	if post.InReview {
		l.log(Event{Type: QueueChanged}, post)
	}
	if post.shown() == wasShown {
		return
	}

	counts := l.sweepCounts(author)
	if post.Kind == KindRoot {
		counts.Threads++
	} else {
		counts.Replies++
	}
	if task.Ending != ending {
		counts.Results++
	}
}

// sweepVerdict voids a verdict if its member is swept, and otherwise lets it count.
func (l *Ledger) sweepVerdict(verdict *Confirmation) {
	member := l.members[verdict.Member]
	if verdict.Void == member.Swept {
		return
	}

	verdict.Void = member.Swept
	l.changes.Confirmations[verdict.Vote] = verdict
	l.sweepCounts(member).Verdicts++

	post := l.posts[verdict.Post]
	if verdict.Void {
		post.countVerdict(verdict.Verdict, -1)
	} else {
		post.countVerdict(verdict.Verdict, 1)
	}
	l.log(Event{Type: Confirmed}, post)
}
