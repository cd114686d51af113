package wire

import (
	"cmp"
	"maps"
	"slices"
)

// Ban bars members, frees their tasks and voids their flags. With Sweep it also hides all their
// posts and reopens the tasks that they reported, which Unban undoes.
type Ban struct {
	Moderator string
	Members   []MemberID
	Sweep     bool
	Reason    string
}

func (b *Ban) Clean(policy Policy) error { return cleanBan(policy, b.Members, &b.Reason) }

func cleanBan(policy Policy, members []MemberID, reason *string) error {
	if len(members) == 0 {
		return Invalid.Errorf("Choose at least one member.")
	}
	return cleanReason(policy, reason)
}

func (b *Ban) Needs(n *Needs) {
	n.dismissal(b.Members...)
	n.Histories = append(n.Histories, b.Members...)
}

func (b *Ban) Apply(l *Ledger) error {
	members, err := l.findMembers(b.Members)
	if err != nil {
		return err
	}

	for _, member := range members {
		member.Banned = true
		l.dismiss(member, nobody())
		if b.Sweep {
			l.sweep(member.ID)
		}
		l.log(Event{Type: Banned, Member: member.ID}, nil)
		l.record(Moderation{Action: ActionBan, Moderator: b.Moderator, Member: member.ID, Reason: b.Reason})
	}

	// Flags go last, so that a post which the sweep hides never shows in between.
	l.voidFlags(b.Members)
	return nil
}

func (l *Ledger) postsBy(member MemberID) []*Record {
	return l.postsWhere(func(r *Record) bool { return r.Author == member })
}

// sweep hides a member's posts, and reopens the tasks that it reported, unless they have landed.
func (l *Ledger) sweep(member MemberID) {
	for _, post := range l.postsBy(member) {
		l.review(post, func() { post.HiddenByBan = true })
	}

	reported := func(r *Record) bool {
		return r.Task.Holder == member && r.Task.reported() && r.Task.Ending == "" && !r.landed()
	}
	for _, task := range l.postsWhere(reported) {
		l.reopen(task, EndedByBan, nobody())
	}
}

// unsweep undoes a sweep, except on the tasks that someone has claimed since.
func (l *Ledger) unsweep(member MemberID) {
	for _, post := range l.postsBy(member) {
		l.review(post, func() { post.HiddenByBan = false })
	}

	reopened := func(r *Record) bool {
		return r.Task.Holder == member && r.Task.Ending == EndedByBan && r.Task.idle()
	}
	for _, task := range l.postsWhere(reopened) {
		task.Task.Ending = ""
		l.transition(task, task.Task.reportedState(), Reinstated, nobody(), task)
	}
}

func (l *Ledger) voidFlags(members []MemberID) {
	byPost := func(a, b *Flag) int { return cmp.Compare(a.Post, b.Post) }
	for _, flag := range slices.SortedFunc(maps.Values(l.Flags), byPost) {
		if !flag.Void && slices.Contains(members, flag.Member) {
			l.voidFlag(flag)
		}
	}
}

func (l *Ledger) voidFlag(flag *Flag) {
	flag.Void = true
	l.changes.Flags[flag.Vote] = flag

	post := l.posts[flag.Post]
	restored := l.review(post, func() {
		post.Flags--
		post.InReview = post.InReview && post.Flags > 0
	})
	if restored {
		const reason = "A ban voided a flag that had hidden it."
		l.record(Moderation{Action: ActionRestore, Post: post.ID, Member: post.Author, Reason: reason})
	}
}

// Unban lets members join again, and brings back what the sweep of their ban took. A task that
// someone else has claimed since stays theirs, and voided flags stay void.
type Unban struct {
	Moderator string
	Members   []MemberID
	Reason    string
}

func (u *Unban) Clean(policy Policy) error { return cleanBan(policy, u.Members, &u.Reason) }

func (u *Unban) Needs(n *Needs) {
	n.Members = append(n.Members, u.Members...)
	n.Histories = append(n.Histories, u.Members...)
}

func (u *Unban) Apply(l *Ledger) error {
	members, err := l.findMembers(u.Members)
	if err != nil {
		return err
	}
	for _, member := range members {
		if !member.Banned {
			return Conflict.Errorf("%s is not banned.", member.Handle)
		}
	}

	for _, member := range members {
		member.Banned = false
		l.unsweep(member.ID)
		l.log(Event{Type: Unbanned, Member: member.ID}, nil)
		l.record(Moderation{Action: ActionUnban, Moderator: u.Moderator, Member: member.ID, Reason: u.Reason})
	}
	return nil
}
