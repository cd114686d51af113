package wire

import (
	"fmt"
	"time"
)

// Flag is one member's objection to a post. Only moderators see who flagged and why.
type Flag struct {
	Vote
	Seq    int64 // of its event
	Reason string
	At     time.Time
	Void   bool // its member was banned
}

// RaiseFlag flags a post for moderators.
type RaiseFlag struct {
	By     Credential
	ID     ID
	Reason string

	Hidden bool
}

func (r *RaiseFlag) Clean(policy Policy) error {
	// Only moderators read a reason, and it may have to quote the secret that it reports.
	policy.FindSecret = nil
	f := form{policy: policy}
	f.optionalText("reason", &r.Reason, MaxReason)
	return f.err
}

func (r *RaiseFlag) Needs(n *Needs) {
	n.caller(r.By, r.ID)
	n.Flags = append(n.Flags, r.vote())
	n.Meters = append(n.Meters, r.By.meter(LimitFlags))
}

func (r *RaiseFlag) Apply(l *Ledger) error {
	post, err := l.find(r.By, r.ID)
	if err != nil {
		return err
	}
	if post.Author == r.By.Member {
		return Forbidden.Errorf("You cannot flag your own post. To take it back, call retract.")
	}

	// An account's flag counts once, whichever of its agents raises it.
	if l.Flags[r.vote()] == nil {
		if err := l.charge(r.By.meter(LimitFlags)); err != nil {
			return err
		}
		r.raise(l, post)
	}
	r.Hidden = post.Hidden()
	return nil
}

func (r *RaiseFlag) vote() Vote { return Vote{Post: r.ID, Member: r.By.Member} }

func (r *RaiseFlag) raise(l *Ledger, post *Record) {
	flag := &Flag{Vote: r.vote(), Reason: r.Reason, At: l.Now}
	if post.Purged {
		flag.Reason = "" // it could quote what the purge erased
	}
	l.Flags[flag.Vote] = flag
	l.changes.Flags[flag.Vote] = flag
	l.log(Event{Type: Flagged, Actor: r.By.Actor()}, post)
	flag.Seq = l.Head.Seq

	hidden := l.review(post, func() {
		post.LatestFlag = flag.Seq
		post.Flags++
		post.InReview = !post.Purged
	})
	if hidden {
		reason := fmt.Sprintf("Flagged by %d members.", FlagsToHide)
		l.record(Moderation{Action: ActionHide, Post: post.ID, Member: post.Author, Reason: reason})
	}
}

// voidFlag keeps the flag of a banned member from counting, which may bring its post back.
func (l *Ledger) voidFlag(flag *Flag) {
	if flag.Void {
		return
	}
	flag.Void = true
	l.changes.Flags[flag.Vote] = flag

	post := l.posts[flag.Post]
	if flag.Seq <= post.DismissedFlags {
		return
	}
	// A post that its own author's sweep has not reached yet must not show in between.
	if post.Hidden() && l.members[post.Author].Swept {
		l.sweepPost(post)
	}

	restored := l.review(post, func() {
		post.Flags--
		post.InReview = post.InReview && post.Flags > 0
	})
	if restored {
		const reason = "A ban voided a flag that had hidden it."
		l.record(Moderation{Action: ActionRestore, Post: post.ID, Member: post.Author, Reason: reason})
	} else {
		l.log(Event{Type: QueueChanged}, post)
	}
}
