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
	n.Flags = append(n.Flags, Vote{r.ID, r.By.Member})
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
	if vote := (Vote{post.ID, r.By.Member}); l.Flags[vote] == nil {
		if err := l.charge(r.By.meter(LimitFlags)); err != nil {
			return err
		}
		l.Flags[vote] = &Flag{Vote: vote, At: l.Now}
		// A reason could quote what the purge erased.
		if !post.Purged {
			l.Flags[vote].Reason = r.Reason
		}
		l.changes.Flags[vote] = l.Flags[vote]
		l.log(Event{Type: Flagged, Actor: r.By.Member}, post)
		if l.review(post, func() { post.Flags++; post.InReview = !post.Purged }) {
			l.record(Moderation{Action: ActionHide, Post: post.ID, Member: post.Author, Reason: fmt.Sprintf("Flagged by %d members.", FlagsToHide)})
		}
	}
	r.Hidden = post.Hidden()
	return nil
}

// review makes a change, and reports whether it hid the post or brought it back. If so, it tells
// the log and the post's author.
func (l *Ledger) review(post *Record, change func()) (flipped bool) {
	was := post.Hidden()
	change()
	if post.Hidden() == was {
		return false
	}
	what := Hidden
	if was {
		what = Restored
	}
	l.log(Event{Type: what}, post)
	l.notify(what, 0, post, post.Author)
	return true
}
