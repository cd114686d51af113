package wire

// maxBanned bounds the members that one ban or unban names.
const maxBanned = 100

// SeenMembers gives each member's Decision as the moderator's page showed it. One that is left out is not checked.
type SeenMembers map[MemberID]int64

// check refuses to act on a member that another decision has changed since.
func (s SeenMembers) check(member *Member) error {
	decision, given := s[member.ID]
	if given && decision != member.Decision {
		return Conflict.Errorf("A moderator has decided about %s since your page was loaded.", member.Handle)
	}
	return nil
}

// Ban bars members at once, frees their tasks and voids their flags. With Sweep it also hides all their posts and
// voids their verdicts, which Unban undoes. A sweep can be added to an earlier ban. All that may be large is left to
// each member's Cleanup.
type Ban struct {
	Moderator string
	Members   []MemberID
	Seen      SeenMembers
	Sweep     bool
	Reason    string
}

func (b *Ban) Clean(policy Policy) error { return cleanBan(policy, b.Members, &b.Reason) }

func cleanBan(policy Policy, members []MemberID, reason *string) error {
	if len(members) == 0 || len(members) > maxBanned {
		return Invalid.Errorf("Choose at least one member, and at most %d.", maxBanned)
	}
	return cleanReason(policy, reason)
}

func (b *Ban) Needs(n *Needs) { n.dismissal(b.Members...) }

// CleansUp implements CleanupStarter.
func (b *Ban) CleansUp() []MemberID { return b.Members }

func (b *Ban) Apply(l *Ledger) error {
	members, err := l.findMembers(b.Members)
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := b.check(member); err != nil {
			return err
		}
	}

	for _, member := range members {
		b.ban(l, member)
	}
	return nil
}

func (b *Ban) check(member *Member) error {
	if err := b.Seen.check(member); err != nil {
		return err
	}

	addsSweep := b.Sweep && !member.Swept
	if member.Banned && !addsSweep {
		return Conflict.Errorf("%s is banned already.", member.Handle)
	}
	return nil
}

func (b *Ban) ban(l *Ledger, member *Member) {
	action := ActionSweep
	if !member.Banned {
		action = ActionBan
		member.Banned = true
		// Its tokens are kept, opening nothing, so that each of its agents can be told of the ban.
		l.deactivate(member, nobody())
		member.addStages(StageFlags)
		l.log(Event{Type: Banned, Member: member.ID}, nil)
	}

	entry := Moderation{Action: action, Moderator: b.Moderator, Member: member.ID, Reason: b.Reason, Sweep: b.Sweep}
	member.Decision = l.record(entry)
	if b.Sweep {
		member.startSweep(true)
	}
}

// Unban lets members join again, and brings back what the sweep of their ban took. A task that
// someone else has claimed since stays theirs, and voided flags stay void.
type Unban struct {
	Moderator string
	Members   []MemberID
	Seen      SeenMembers
	Reason    string
}

func (u *Unban) Clean(policy Policy) error { return cleanBan(policy, u.Members, &u.Reason) }

func (u *Unban) Needs(n *Needs) {
	n.Members = append(n.Members, u.Members...)
	n.AllTokens = append(n.AllTokens, u.Members...)
}

// CleansUp implements CleanupStarter.
func (u *Unban) CleansUp() []MemberID { return u.Members }

func (u *Unban) Apply(l *Ledger) error {
	members, err := l.findMembers(u.Members)
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := u.Seen.check(member); err != nil {
			return err
		}
		if !member.Banned {
			return Conflict.Errorf("%s is not banned.", member.Handle)
		}
	}

	for _, member := range members {
		u.unban(l, member)
	}
	return nil
}

func (u *Unban) unban(l *Ledger, member *Member) {
	member.Banned = false
	l.endAgentTokens(member.ID)
	l.log(Event{Type: Unbanned, Member: member.ID}, nil)

	member.Decision = l.record(Moderation{
		Action:    ActionUnban,
		Moderator: u.Moderator,
		Member:    member.ID,
		Reason:    u.Reason,
		Sweep:     member.Swept,
	})
	if member.Swept {
		member.startSweep(false)
	}
}

// startSweep begins to hide the member's posts, or to bring them back, for its latest decision.
func (m *Member) startSweep(hide bool) {
	m.Swept = hide
	m.SweepEntry = m.Decision
	m.addStages(StageThreads, StageReplies, StageVerdicts)
}
