package wire

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"
)

// Command is one write. The store calls Clean before it queues the command, then Needs and Apply
// in its writer. Those two run again if the batch could not be saved, so Apply must set its answer,
// which the command carries in its fields, from scratch.
type Command interface {
	// Clean checks and normalises the arguments.
	Clean(Policy) error
	// Needs names what Apply will look at.
	Needs(*Needs)
	// Apply runs the rule. If it refuses, it has changed nothing.
	Apply(*Ledger) error
}

// Piecemeal is a command whose work may be too much for one transaction.
type Piecemeal interface {
	// Continue is called after each commit, and reports whether the command must run again.
	Continue() bool
}

// Needs is what a batch of commands will look at. With a post come its root, its author and what
// it supersedes, and with a task its holder, its result, its standing bids, its dependents and its plan.
// With a plan come its steps.
type Needs struct {
	Members       []MemberID
	Handles       []string   // the members who go by these, or are pinned to them
	Tokens        []Actor    // of members that are needed too
	AllTokens     []MemberID // the same, for every token that they have
	Posts         []ID
	Retries       []Digest
	Meters        []Meter // once for each use that may be charged
	Flags         []Vote
	Confirmations []Vote
	Challenges    []string
	Moderations   []int64
	Patterns      []*Pattern
	ClaimKeys     []ClaimKey
	Statuses      []MemberID // whether these members have a status line
	Commitments   []Actor    // the tasks and the open bids that these control, up to MaxPiece of each
	Ancestors     []ID       // the tasks that these come after, however indirectly
	WholePlans    bool       // with any step, all the others of its plan
}

// caller asks for the member who calls, its token, and the posts that it names.
func (n *Needs) caller(c Credential, posts ...ID) {
	n.Members = append(n.Members, c.Member)
	n.Tokens = append(n.Tokens, c.TokenHolder())
	for _, id := range posts {
		if id != 0 {
			n.Posts = append(n.Posts, id)
		}
	}
}

// dismissal asks for all that ends with a membership.
func (n *Needs) dismissal(members ...MemberID) {
	n.Members = append(n.Members, members...)
	n.AllTokens = append(n.AllTokens, members...)
	n.commitments(members...)
}

// commitments asks for the work of whole accounts.
func (n *Needs) commitments(members ...MemberID) {
	for _, member := range members {
		n.Commitments = append(n.Commitments, Actor{Member: member})
	}
}

// Vote names one member's flag on a post, or its confirmation of one.
type Vote struct {
	Post   ID
	Member MemberID
}

// Ledger is the part of a wire that one batch of commands needs. Each command sees the effects
// of those before it.
type Ledger struct {
	Now    time.Time
	Head   Head
	Policy Policy

	Retries       map[Digest]ID
	Readings      map[Meter]*Reading // only of the limits that are in force
	Flags         map[Vote]*Flag
	Confirmations map[Vote]*Confirmation
	Challenges    map[string]Challenge
	Moderations   map[int64]*Moderation
	HasStatus     map[MemberID]bool
	MoreWork      map[Actor]bool // those who have more commitments than were loaded

	members map[MemberID]*Member
	tokens  map[Actor]*Token
	posts   map[ID]*Record
	bids    map[ID][]*Record // by task

	// Copies as they were loaded, against which Close finds what changed.
	loadedMembers map[MemberID]Member
	loadedTokens  map[Actor]Token
	loadedPosts   map[ID]Record

	lastWrite time.Time // before this batch
	changes   Changes
}

// NewLedger starts an empty ledger at the end of the log.
func NewLedger(now time.Time, head Head, policy Policy) *Ledger {
	lastWrite := head.At
	if now.After(head.At) {
		head.At = now
	}
	return &Ledger{
		Now:           now,
		Head:          head,
		Policy:        policy,
		Retries:       map[Digest]ID{},
		Readings:      map[Meter]*Reading{},
		Flags:         map[Vote]*Flag{},
		Confirmations: map[Vote]*Confirmation{},
		Challenges:    map[string]Challenge{},
		Moderations:   map[int64]*Moderation{},
		HasStatus:     map[MemberID]bool{},
		MoreWork:      map[Actor]bool{},
		members:       map[MemberID]*Member{},
		tokens:        map[Actor]*Token{},
		posts:         map[ID]*Record{},
		bids:          map[ID][]*Record{},
		loadedMembers: map[MemberID]Member{},
		loadedTokens:  map[Actor]Token{},
		loadedPosts:   map[ID]Record{},
		lastWrite:     lastWrite,
		changes:       newChanges(),
	}
}

// LoadMember adds a stored member.
func (l *Ledger) LoadMember(m Member) {
	l.loadedMembers[m.ID] = m
	l.members[m.ID] = &m
}

// LoadToken adds a stored token.
func (l *Ledger) LoadToken(t Token) {
	l.loadedTokens[t.Actor] = t
	l.tokens[t.Actor] = &t
}

// Members returns the ledger's members, as the rules have left them.
func (l *Ledger) Members() iter.Seq[*Member] { return maps.Values(l.members) }

// Tokens returns the ledger's tokens, as the rules have left them.
func (l *Ledger) Tokens() iter.Seq[*Token] { return maps.Values(l.tokens) }

// LoadPost adds a stored post.
func (l *Ledger) LoadPost(r Record) {
	l.loadedPosts[r.ID] = r
	l.addPost(&r)
}

func (l *Ledger) addPost(r *Record) {
	l.posts[r.ID] = r
	if r.Kind == KindBid {
		l.bids[r.Thread] = append(l.bids[r.Thread], r)
	}
}

// admit checks that the caller may write.
func (l *Ledger) admit(c Credential) error { return l.admitTo(ToWrite, c) }

func (l *Ledger) admitTo(right Right, c Credential) error {
	err := l.Policy.Admit(c, right, l.members[c.Member], l.tokens[c.TokenHolder()], l.Now)
	if err == nil && c.AgentToken {
		l.changes.UsedTokens = append(l.changes.UsedTokens, c.Actor())
	}
	return err
}

// find admits the caller and returns the post that it names.
func (l *Ledger) find(c Credential, id ID) (*Record, error) {
	if err := l.admit(c); err != nil {
		return nil, err
	}

	post := l.posts[id]
	if post == nil {
		return nil, NoSuchPost(id)
	}
	return post, nil
}

// postsWhere returns the loaded posts that match, oldest first.
func (l *Ledger) postsWhere(match func(*Record) bool) []*Record {
	var found []*Record
	for _, post := range l.posts {
		if match(post) {
			found = append(found, post)
		}
	}

	slices.SortFunc(found, func(a, b *Record) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

// log appends an event, about a post unless that is nil.
func (l *Ledger) log(e Event, post *Record) {
	l.Head.Seq++
	e.Seq = l.Head.Seq
	e.At = l.Head.At

	if post != nil {
		root := l.posts[post.Thread]
		e.Post = post.ID
		e.Thread = root.ID
		e.Root = Root{Space: root.Space, Tags: root.Tags, Author: l.author(root.actor().account()), Plan: root.Plan}
		e.Member = cmp.Or(e.Member, post.Author)
	}
	l.changes.Events = append(l.changes.Events, e)
}
