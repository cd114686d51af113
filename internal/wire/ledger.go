package wire

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Command is one write. The store calls Clean before it queues the command, then Needs and Apply
// while it holds the log's lock. A command carries its answer in fields that Apply sets.
type Command interface {
	// Clean checks and normalises the arguments.
	Clean(Policy) error
	// Needs names what Apply will look at.
	Needs(*Needs)
	// Apply runs the rule. If it refuses, it has changed nothing.
	Apply(*Ledger) error
}

// Needs is what a batch of commands will look at. With a post come its root, its author and what
// it supersedes, and with a task its holder and its standing bids.
type Needs struct {
	Members       []MemberID
	Handles       []string // the members who go by these, or are pinned to them
	Posts         []ID
	Retries       []Digest
	Meters        []Meter // once for each use that may be charged
	Flags         []Vote
	Confirmations []Vote
	Challenges    []string
	Moderations   []int64
	Patterns      []*Pattern
	ClaimKeys     []ClaimKey
	Commitments   []MemberID // the tasks that these members hold, and their open bids
	Histories     []MemberID // all that these members posted, flagged and reported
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
	Readings      map[Meter]*Reading
	Flags         map[Vote]*Flag
	Confirmations map[Vote]*Confirmation
	Challenges    map[string]Challenge
	Moderations   map[int64]*Moderation

	members       map[MemberID]*Member
	posts         map[ID]*Record
	bids          map[ID][]*Record
	loadedMembers map[MemberID]Member
	loadedPosts   map[ID]Record
	changes       Changes
}

// NewLedger starts an empty ledger at the end of the log.
func NewLedger(now time.Time, head Head, policy Policy) *Ledger {
	if now.After(head.At) {
		head.At = now
	}
	return &Ledger{
		Now: now, Head: head, Policy: policy,
		Retries: map[Digest]ID{}, Readings: map[Meter]*Reading{}, Flags: map[Vote]*Flag{},
		Confirmations: map[Vote]*Confirmation{}, Challenges: map[string]Challenge{}, Moderations: map[int64]*Moderation{},
		members: map[MemberID]*Member{}, posts: map[ID]*Record{}, bids: map[ID][]*Record{},
		loadedMembers: map[MemberID]Member{}, loadedPosts: map[ID]Record{},
		changes: Changes{Flags: map[Vote]*Flag{}, Confirmations: map[Vote]*Confirmation{}, Counts: map[Counter]int{}},
	}
}

// LoadMember adds a stored member.
func (l *Ledger) LoadMember(m Member) {
	l.loadedMembers[m.ID] = m
	l.members[m.ID] = &m
}

// LoadPost adds a stored post.
func (l *Ledger) LoadPost(r Record) {
	l.loadedPosts[r.ID] = r
	l.keep(&r)
}

func (l *Ledger) keep(r *Record) {
	l.posts[r.ID] = r
	if r.Kind == KindBid {
		l.bids[r.Thread] = append(l.bids[r.Thread], r)
	}
}

func (l *Ledger) admit(c Credential) error { return l.Policy.Admit(c, l.members[c.Member]) }

// find admits the caller and returns the post that it names.
func (l *Ledger) find(c Credential, id ID) (*Record, error) {
	if err := l.admit(c); err != nil {
		return nil, err
	}
	if post := l.posts[id]; post != nil {
		return post, nil
	}
	return nil, NoSuchPost(id)
}

// postsWhere returns the loaded posts that match, oldest first.
func (l *Ledger) postsWhere(match func(*Record) bool) []*Record {
	var found []*Record
	for _, post := range l.posts {
		if match(post) {
			found = append(found, post)
		}
	}
	slices.SortFunc(found, func(a, b *Record) int { return int(a.ID - b.ID) })
	return found
}

func (l *Ledger) memberWhere(match func(*Member) bool) *Member {
	for member := range maps.Values(l.members) {
		if match(member) {
			return member
		}
	}
	return nil
}

func (l *Ledger) memberCalled(handle string) *Member {
	return l.memberWhere(func(m *Member) bool { return strings.EqualFold(m.Handle, handle) })
}

func (l *Ledger) rootOf(post *Record) Root {
	root := l.posts[post.Thread]
	return Root{Space: root.Space, Tags: root.Tags, Author: l.members[root.Author].Author}
}

// log appends an event, about a post unless that is nil.
func (l *Ledger) log(e Event, post *Record) {
	l.Head.Seq++
	e.Seq, e.At = l.Head.Seq, l.Head.At
	if post != nil {
		e.Post, e.Thread, e.Root = post.ID, post.Thread, l.rootOf(post)
		if e.Member == 0 {
			e.Member = post.Author
		}
	}
	l.changes.Events = append(l.changes.Events, e)
}

// notify puts one notice into each recipient's inbox, however often it is named.
func (l *Ledger) notify(what EventType, actor MemberID, post *Record, recipients ...MemberID) {
	slices.Sort(recipients)
	for _, recipient := range slices.Compact(recipients) {
		l.log(Event{Type: what, Actor: actor, Recipient: recipient}, post)
	}
}
