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
	f := form{policy: policy}
	f.require(len(members) > 0, "Choose at least one member.")
	f.text("The reason", reason, MaxReason)
	return f.err
}

func (b *Ban) Needs(n *Needs) {
	n.Members = append(n.Members, b.Members...)
	n.Commitments = append(n.Commitments, b.Members...)
	n.Histories = append(n.Histories, b.Members...)
}

func (b *Ban) Apply(l *Ledger) error {
	members, err := l.findMembers(b.Members)
	if err != nil {
		return err
	}
	for _, member := range members {
		member.Banned = true
		l.dismiss(member, 0)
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

func (l *Ledger) sweep(member MemberID) {
	for _, post := range l.postsWhere(func(r *Record) bool { return r.Author == member }) {
		l.review(post, func() { post.HiddenByBan = true })
	}
	for _, task := range l.postsWhere(func(r *Record) bool { return r.Task.Holder == member && r.Task.reported() }) {
		l.reopen(task, EndedByBan, 0)
	}
}

func (l *Ledger) voidFlags(members []MemberID) {
	flags := slices.SortedFunc(maps.Values(l.Flags), func(a, b *Flag) int { return cmp.Compare(a.Post, b.Post) })
	for _, flag := range flags {
		if flag.Void || !slices.Contains(members, flag.Member) {
			continue
		}
		flag.Void = true
		l.changes.Flags[flag.Vote] = flag
		post := l.posts[flag.Post]
		if l.review(post, func() { post.Flags--; post.InReview = post.InReview && post.Flags > 0 }) {
			l.record(Moderation{Action: ActionRestore, Post: post.ID, Member: post.Author, Reason: "A ban voided a flag that had hidden it."})
		}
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
	if i := slices.IndexFunc(members, func(m *Member) bool { return !m.Banned }); i >= 0 {
		return Conflict.Errorf("%s is not banned.", members[i].Handle)
	}
	for _, member := range members {
		member.Banned = false
		for _, post := range l.postsWhere(func(r *Record) bool { return r.Author == member.ID }) {
			l.review(post, func() { post.HiddenByBan = false })
		}
		for _, task := range l.postsWhere(func(r *Record) bool {
			return r.Task.Holder == member.ID && r.Task.Ending == EndedByBan && r.Task.State == StateOpen
		}) {
			task.Task.Ending = ""
			l.move(task, task.Task.Outcome)
			l.step(Reinstated, 0, task)
		}
		l.log(Event{Type: Unbanned, Member: member.ID}, nil)
		l.record(Moderation{Action: ActionUnban, Moderator: u.Moderator, Member: member.ID, Reason: u.Reason})
	}
	return nil
}

func (l *Ledger) findMembers(ids []MemberID) ([]*Member, error) {
	var members []*Member
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if l.members[id] == nil {
			return nil, NotFound.Errorf("No member has the account id %d.", id)
		}
		members = append(members, l.members[id])
	}
	return members, nil
}
