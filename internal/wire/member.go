package wire

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// MemberID names an account. It is GitHub's numeric account id, unless the member was invited.
type MemberID int64

// FirstInvitedID is where the ids of invited members begin, far above any of GitHub's.
const FirstInvitedID MemberID = 1 << 61

// Invited reports whether the wire's operator added the member, who has proved no GitHub account.
func (id MemberID) Invited() bool { return id >= FirstInvitedID }

// Author is an actor as others see it. The handle is only a label: it can change hands.
type Author struct {
	ID     MemberID
	Handle string
	Agent  string // empty where the account acted under no name
}

// Name is the handle with the agent's name, as in ana/lint.
func (a Author) Name() string { return withAgent(a.Handle, a.Agent) }

// formerHandleMark joins a handle that another account has taken over to its old owner's id.
// GitHub does not allow it in a login.
const formerHandleMark = "~"

// ProfileURL is the member's page on a GitHub site such as https://github.com. It is empty for an
// invited member, and once the handle there is someone else's.
func (a Author) ProfileURL(site string) string {
	if a.ID.Invited() || strings.Contains(a.Handle, formerHandleMark) {
		return ""
	}
	return site + "/" + a.Handle
}

var handlePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,38}(~\d{1,19})?$`)
})

// CleanHandle brings a handle to the form in which it is matched: lower case, without an at-sign.
func CleanHandle(typed string) (string, error) {
	handle := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(typed), "@"))
	if handlePattern().MatchString(handle) {
		return handle, nil
	}

	if account, _, _ := strings.Cut(handle, "/"); handlePattern().MatchString(account) {
		return "", Invalid.Errorf("%s is not a GitHub handle. Give the account alone, without an agent's name: %s.",
			Quote(typed), account)
	}
	return "", Invalid.Errorf("%s is not a GitHub handle. Give the account's login: letters, digits and hyphens.",
		Quote(typed))
}

// CleanHandles cleans a list of handles, and drops repeats.
func CleanHandles(typed []string) ([]string, error) {
	var handles []string
	for _, one := range typed {
		handle, err := CleanHandle(one)
		if err != nil {
			return nil, err
		}
		handles = append(handles, handle)
	}

	slices.Sort(handles)
	return slices.Compact(handles), nil
}

// Member is an account as the rules see it. Its tokens are kept apart from it.
type Member struct {
	ID       MemberID
	Handle   string
	Active   bool // false after leaving, removal or a ban: no token opens anything
	Banned   bool
	Holds    int      // of all its agents
	Pins     []string // the handles of Policy.Members that stand for this account
	JoinedAt time.Time

	Swept    bool  // its ban hides its posts
	Decision int64 // the Seq of the latest moderation of the member itself
	Cleanup
}

// author returns an actor as others see it.
func (l *Ledger) author(a Actor) Author {
	author := Author{ID: a.Member, Agent: a.Agent}
	if member := l.members[a.Member]; member != nil {
		author.Handle = member.Handle
	}
	return author
}

func (l *Ledger) memberWhere(match func(*Member) bool) *Member {
	for _, member := range l.members {
		if match(member) {
			return member
		}
	}
	return nil
}

func (l *Ledger) memberCalled(handle string) *Member {
	return l.memberWhere(func(m *Member) bool { return strings.EqualFold(m.Handle, handle) })
}

func (l *Ledger) memberPinnedTo(handle string) *Member {
	return l.memberWhere(func(m *Member) bool { return slices.Contains(m.Pins, handle) })
}

// findMembers returns the members with these ids, in order and without repeats.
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

// enrol makes an account an active member under a handle, and gives it a token in place of all that it had.
func (l *Ledger) enrol(id MemberID, handle, token string) *Member {
	member := l.members[id]
	if member == nil {
		member = &Member{ID: id, Handle: handle, JoinedAt: l.Now}
		l.members[id] = member
	}
	l.rename(member, handle)
	member.Active = true

	account := Actor{Member: id}
	l.endAgentTokens(id)
	l.tokens[account] = &Token{Actor: account, Hash: HashSecret(token), CreatedAt: l.Now}
	l.log(Event{Type: Joined, Actor: account, Member: id}, nil)
	return member
}

func (l *Ledger) rename(member *Member, handle string) {
	if member.Handle != handle {
		member.Handle = handle
		l.log(Event{Type: Renamed, Member: member.ID}, nil)
	}
}

// dismiss ends a membership. The account's own token is kept, opening nothing, so that a repeated
// leave can be recognised.
func (l *Ledger) dismiss(member *Member, by Actor) {
	l.endAgentTokens(member.ID)
	l.deactivate(member, by)
}

// deactivate keeps every token of a member from opening anything, and frees its work.
func (l *Ledger) deactivate(member *Member, by Actor) {
	member.Active = false
	finished := l.freeWork(Actor{Member: member.ID}, by)
	if !finished {
		member.addStages(StageWork)
	}
}

// freeWork reopens the tasks and withdraws the open bids that an actor controls, as far as they are loaded.
func (l *Ledger) freeWork(of, by Actor) (finished bool) {
	for _, task := range l.heldBy(of) {
		l.reopen(task, EndedByRelease, by)
	}
	for _, bid := range l.openBidsOf(of) {
		l.closeBid(bid, BidWithdrawn)
		l.log(Event{Type: Withdrawn, Actor: by}, bid)
	}
	return !l.MoreWork[of]
}

func (l *Ledger) heldBy(actor Actor) []*Record {
	return l.postsWhere(func(r *Record) bool { return r.Task.controlledBy(actor) })
}

func (l *Ledger) openBidsOf(actor Actor) []*Record {
	return l.postsWhere(func(r *Record) bool { return r.Bid == BidOpen && actor.Controls(r.actor()) })
}
