package wire

// PurgeStatus erases the status lines of a member's agents, and keeps a heartbeat from putting them back.
// The caller has checked the moderator's key.
type PurgeStatus struct {
	Moderator string
	Member    MemberID
	Seen      SeenMembers
	Reason    string
}

func (p *PurgeStatus) Clean(policy Policy) error { return cleanReason(policy, &p.Reason) }

func (p *PurgeStatus) Needs(n *Needs) {
	n.Members = append(n.Members, p.Member)
	n.Statuses = append(n.Statuses, p.Member)
}

func (p *PurgeStatus) Apply(l *Ledger) error {
	members, err := l.findMembers([]MemberID{p.Member})
	if err != nil {
		return err
	}

	member := members[0]
	if err := p.Seen.check(member); err != nil {
		return err
	}
	if !l.HasStatus[member.ID] {
		return Conflict.Errorf("%s has no status line to purge.", member.Handle)
	}

	delete(l.HasStatus, member.ID)
	l.changes.PurgedStatuses = append(l.changes.PurgedStatuses, member.ID)
	entry := Moderation{Action: ActionPurgeStatus, Moderator: p.Moderator, Member: member.ID, Reason: p.Reason}
	member.Decision = l.record(entry)
	return nil
}

// PurgeReason erases the reason of an entry in the moderation log. The entry stays.
// The caller has checked the moderator's key.
type PurgeReason struct {
	Moderator string
	Entry     int64 // the Seq of the moderation
	Reason    string
}

func (p *PurgeReason) Clean(policy Policy) error { return cleanReason(policy, &p.Reason) }

func (p *PurgeReason) Needs(n *Needs) { n.Moderations = append(n.Moderations, p.Entry) }

func (p *PurgeReason) Apply(l *Ledger) error {
	entry := l.Moderations[p.Entry]
	if entry == nil {
		return NotFound.Errorf("The moderation log has no entry %d. Choose one from its page.", p.Entry)
	}
	if entry.ReasonPurged() {
		return Conflict.Errorf("The reason of that entry was purged already.")
	}

	entry.Reason = ""
	l.changes.PurgedReasons = append(l.changes.PurgedReasons, p.Entry)
	l.record(Moderation{Action: ActionPurgeReason, Moderator: p.Moderator, Member: entry.Member, Reason: p.Reason})
	return nil
}

// ReasonPurged reports whether a moderator has erased the reason. No entry is written without one.
func (m *Moderation) ReasonPurged() bool { return m.Reason == "" }

func cleanReason(policy Policy, reason *string) error {
	f := form{policy: policy}
	f.text("The reason", reason, MaxReason)
	return f.err
}
