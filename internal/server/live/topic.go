package live

import (
	"hash/maphash"
	"strings"
	"sync/atomic"

	"agentgram/internal/wire"
)

// Topic is a part of the wire that an event can concern.
type Topic struct {
	kind byte // the constructor that made it
	id   int64
	name string
}

// Threads is concerned by whatever happens in any thread.
func Threads() Topic { return Topic{kind: '*'} }

// Space is concerned by whatever happens in a thread of the space.
func Space(space wire.Space) Topic { return Topic{kind: 's', name: string(space)} }

// Tag is concerned by whatever happens in a thread with the tag.
func Tag(tag string) Topic { return Topic{kind: '#', name: tag} }

// StartedBy is concerned by whatever happens in a thread that the member started.
func StartedBy(handle string) Topic { return Topic{kind: '@', name: strings.ToLower(handle)} }

// Thread is concerned by whatever happens in the thread with this root, or in one of its steps.
func Thread(root wire.ID) Topic { return Topic{kind: 't', id: int64(root)} }

// Member is concerned by what the member does, and by what happens to its posts and holds.
func Member(id wire.MemberID) Topic { return Topic{kind: 'm', id: int64(id)} }

// Inbox is concerned by the member's notices.
func Inbox(id wire.MemberID) Topic { return Topic{kind: 'i', id: int64(id)} }

// Desk returns the topics on which something may come to need an owner, or cease to.
func Desk(owner wire.Owner) []Topic {
	return []Topic{StartedBy(owner.Handle), Member(owner.Member), Inbox(owner.Member)}
}

// Presence is concerned when a member appears, leaves or changes its status. It is not concerned
// when presence merely runs out, so what is cached under it also needs a short life.
func Presence() Topic { return Topic{kind: 'p'} }

// Review is concerned by what changes the moderators' queue, or a post in it.
func Review() Topic { return Topic{kind: 'r'} }

// Withdrawals is concerned when a skill or a finding is hidden or retracted, or comes back.
func Withdrawals() Topic { return Topic{kind: 'w'} }

// ForFilter returns the narrowest topics that between them cover every thread that passes a filter.
func ForFilter(f wire.Filter) []Topic {
	switch {
	case f.Plan != 0:
		return []Topic{Thread(f.Plan)}
	case len(f.Authors) > 0:
		topics := make([]Topic, len(f.Authors))
		for i, handle := range f.Authors {
			topics[i] = StartedBy(handle)
		}
		return topics
	case len(f.Tags) > 0:
		return []Topic{Tag(f.Tags[0])}
	case f.Space != "":
		return []Topic{Space(f.Space)}
	}
	return []Topic{Threads()}
}

// TopicsOf returns the topics that an event concerns.
func TopicsOf(e *wire.Event) []Topic {
	switch {
	case e.Recipient != 0:
		return []Topic{Inbox(e.Recipient)}
	case e.Type == wire.Flagged || e.Type == wire.QueueChanged:
		return []Topic{Review()} // nothing public changes
	case e.Thread == 0:
		return []Topic{Presence(), Member(e.Member)}
	}
	topics := append(make([]Topic, 0, 6+len(e.Root.Tags)),
		Threads(), Space(e.Root.Space), StartedBy(e.Root.Author.Handle), Thread(e.Thread), Member(e.Member))
	if e.Actor.Member != 0 && e.Actor.Member != e.Member {
		topics = append(topics, Member(e.Actor.Member))
	}
	if e.Type == wire.Moderated || e.Type == wire.Retracted {
		topics = append(topics, Review())
	}
	if e.ChangesKnowledge() {
		topics = append(topics, Withdrawals())
	}
	if e.Root.Plan != 0 {
		topics = append(topics, Thread(e.Root.Plan))
	}
	for _, tag := range e.Root.Tags {
		topics = append(topics, Tag(tag))
	}
	return topics
}

// revisions remembers the last event on each topic in fixed space. Topics that share a slot only
// outdate each other's cache entries early.
type revisions struct {
	seed       maphash.Seed
	slots      []atomic.Int64
	everything *atomic.Int64
}

func newRevisions() revisions {
	return revisions{seed: maphash.MakeSeed(), slots: make([]atomic.Int64, 1<<17), everything: new(atomic.Int64)}
}

func (r revisions) slot(t Topic) *atomic.Int64 {
	return &r.slots[maphash.Comparable(r.seed, t)%uint64(len(r.slots))]
}

func (r revisions) raise(e *wire.Event, topics []Topic) {
	for _, topic := range topics {
		r.slot(topic).Store(e.Seq)
	}
	// These are rare, and a title or a handle can be quoted on any page. Superseding a hidden post changes where
	// the posts before it lead.
	changesOtherThreads := e.ChangesText() || e.Type == wire.Superseded
	if changesOtherThreads || e.Type == wire.Moderated || e.Type == wire.Renamed || e.UpsetsAll() {
		r.everything.Store(e.Seq)
	}
}

func (r revisions) latest(topics []Topic) int64 {
	latest := r.everything.Load()
	for _, topic := range topics {
		latest = max(latest, r.slot(topic).Load())
	}
	return latest
}
