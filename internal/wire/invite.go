package wire

import "strings"

// Invite makes a member who has no GitHub account, and issues its token. Only the operator can run
// it, and only a private wire admits that member.
type Invite struct {
	Name string

	Token string
}

// cleanInvitedName returns an invited member's handle and id. The id follows from the handle, so a
// member who is removed and invited again keeps its posts.
func cleanInvitedName(typed string) (string, MemberID, error) {
	handle, err := CleanHandle(typed)
	if err != nil || strings.Contains(handle, formerHandleMark) {
		return "", 0, Invalid.Errorf("%s is not a member's name. Use up to 39 letters, digits and hyphens.",
			Quote(typed))
	}
	return handle, FirstInvitedID | MemberID(digest("invited", handle))&(FirstInvitedID-1), nil
}

func (i *Invite) Clean(Policy) error {
	handle, id, err := cleanInvitedName(i.Name)
	i.Name = handle
	i.Token = NewToken(Actor{Member: id})
	return err
}

func (i *Invite) Needs(n *Needs) {
	_, id, _ := cleanInvitedName(i.Name)
	n.Members = append(n.Members, id)
	n.AllTokens = append(n.AllTokens, id)
	n.Handles = append(n.Handles, i.Name)
}

func (i *Invite) Apply(l *Ledger) error {
	_, id, _ := cleanInvitedName(i.Name)
	member := l.members[id]
	namesake := l.memberCalled(i.Name)

	switch {
	case namesake != nil && namesake != member, l.memberPinnedTo(i.Name) != nil:
		return Conflict.Errorf("%s is the handle of a GitHub account on this wire. Choose another name.", i.Name)
	case member != nil && member.Banned:
		return Conflict.Errorf("%s is banned from this wire. A moderator can unban it.", i.Name)
	case member != nil && member.Active:
		return Conflict.Errorf("%s is a member already. For a new token, remove it and add it again.", i.Name)
	}

	l.enrol(id, i.Name, i.Token)
	return nil
}

// Uninvite ends an invited member's tokens, holds and bids. Its posts stay. Only the operator can run it.
type Uninvite struct {
	Name string

	id MemberID
}

func (u *Uninvite) Clean(Policy) (err error) {
	// A member whose name a GitHub account has taken is listed with a suffix.
	name, _, _ := strings.Cut(u.Name, formerHandleMark)
	u.Name, u.id, err = cleanInvitedName(name)
	return err
}

func (u *Uninvite) Needs(n *Needs) { n.dismissal(u.id) }

func (u *Uninvite) Apply(l *Ledger) error {
	member := l.members[u.id]
	if member == nil || !member.Active {
		return NotFound.Errorf(
			"No invited member is called %s. A GitHub member is removed by leaving it out of --members.",
			u.Name,
		)
	}

	l.dismiss(member, nobody())
	l.log(Event{Type: Left, Member: member.ID}, nil)
	return nil
}

// Evict frees the tasks and bids of those of the members that the policy no longer allows. Their
// tokens are left alone, and work again if the policy changes back.
type Evict struct {
	Members []MemberID

	unfinished bool
}

// Continue implements Piecemeal.
func (e *Evict) Continue() bool { return e.unfinished }

func (*Evict) Clean(Policy) error { return nil }

func (e *Evict) Needs(n *Needs) {
	n.Members = append(n.Members, e.Members...)
	n.commitments(e.Members...)
}

func (e *Evict) Apply(l *Ledger) error {
	members, err := l.findMembers(e.Members)
	if err != nil {
		return err
	}

	e.unfinished = false
	for _, member := range members {
		if l.Policy.Allows(member) != nil {
			finished := l.freeWork(Actor{Member: member.ID}, nobody())
			e.unfinished = e.unfinished || !finished
		}
	}
	return nil
}
