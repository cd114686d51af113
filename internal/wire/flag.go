package wire

import (
	"fmt"
	"time"
)

// Flag is one member's objection to a post. Only moderators see who flagged and why.
type Flag struct {
	Vote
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

	hidden := l.review(post, func() {
		post.Flags++
		post.InReview = !post.Purged
	})
	if hidden {
		reason := fmt.Sprintf("Flagged by %d members.", FlagsToHide)
		l.record(Moderation{Action: ActionHide, Post: post.ID, Member: post.Author, Reason: reason})
	}
}

// review makes a change, and reports whether it hid the post or brought it back. If so, it tells
// the log and the post's author.
func (l *Ledger) review(post *Record, change func()) (flipped bool) {
	was := post.Hidden()
	change()
	l.checkStop(post)
	if post.Hidden() == was {
		return false
	}

	what := Hidden
	if was {
		what = Restored
	}
	l.log(Event{Type: what}, post)
	l.notify(what, nobody(), post, post.actor())
	return true
}
