package wire

import (
	"maps"
	"reflect"
	"time"
)

// Changes is all that a batch did, in the form in which it is saved.
type Changes struct {
	Events []Event

	NewPosts     []*Record
	ChangedPosts []*Record // whose Standing changed
	PurgedPosts  []*Record
	Tasks        []*Record // new or changed
	Listed       []*Record // roots that became public
	Unlisted     []*Record
	Pooled       []PoolEntry // new or changed
	Unpooled     []PoolEntry
	Landed       []SeriesEntry

	Members         []*Member // new or changed
	Tokens          []*Token  // new or replaced
	EndedTokens     []Actor
	UsedTokens      []Actor // of agents
	RemovedAgents   []Actor
	Challenges      []Challenge
	SpentChallenges []string
	Marks           []Mark

	Flags          map[Vote]*Flag
	Confirmations  map[Vote]*Confirmation
	Moderations    []Moderation
	Swept          map[int64]*SweepCounts // to add, by the Seq of a moderation
	PurgedStatuses []MemberID
	PurgedReasons  []int64 // the Seq of each moderation

	Uses   map[Use]time.Time // the zero time for a use that was refunded
	Counts map[Counter]int   // to add
}

func newChanges() Changes {
	return Changes{
		Flags:         map[Vote]*Flag{},
		Confirmations: map[Vote]*Confirmation{},
		Swept:         map[int64]*SweepCounts{},
		Uses:          map[Use]time.Time{},
		Counts:        map[Counter]int{},
	}
}

// Close ends the batch. It compares each post, member and token with how it was loaded, so no rule
// has to remember the lists, the pool and the counts that follow from what it did.
func (l *Ledger) Close() *Changes {
	c := &l.changes
	for _, post := range l.postsWhere(func(*Record) bool { return true }) {
		before := l.loadedPosts[post.ID]
		c.comparePost(&before, post)
	}
	maps.DeleteFunc(c.Counts, func(_ Counter, n int) bool { return n == 0 })

	for i := range c.Events {
		if root := l.posts[c.Events[i].Thread]; root != nil {
			c.Events[i].Root.Claimable = root.claimable()
		}
	}

	for id, member := range l.members {
		if !reflect.DeepEqual(*member, l.loadedMembers[id]) {
			c.Members = append(c.Members, member)
		}
	}
	l.compareTokens()
	return c
}

// comparePost notes what follows from a post's change. before is the zero Record for a new post.
func (c *Changes) comparePost(before, post *Record) {
	addIf := func(applies bool, list *[]*Record) {
		if applies {
			*list = append(*list, post)
		}
	}
	isNew := before.ID == 0

	addIf(isNew, &c.NewPosts)
	addIf(!isNew && post.Standing != before.Standing, &c.ChangedPosts)
	addIf(post.Purged && !before.Purged, &c.PurgedPosts)
	addIf(post.IsTask() && !reflect.DeepEqual(&post.Task, &before.Task), &c.Tasks)
	addIf(post.listed() && !before.listed(), &c.Listed)
	addIf(!post.listed() && before.listed(), &c.Unlisted)
	c.comparePool(before, post)

	c.tally(before, -1)
	c.tally(post, 1)
}

func (c *Changes) comparePool(before, post *Record) {
	if !before.claimable() && !post.claimable() {
		return
	}

	was, is := before.poolEntry(), post.poolEntry()
	// The rank is part of an entry's key, so a new rank takes a new row.
	if before.claimable() && (!post.claimable() || is.Rank != was.Rank) {
		c.Unpooled = append(c.Unpooled, was)
	}
	if post.claimable() && (!before.claimable() || !reflect.DeepEqual(is, was)) {
		c.Pooled = append(c.Pooled, is)
	}
}

func (l *Ledger) compareTokens() {
	for holder, token := range l.tokens {
		if *token != l.loadedTokens[holder] {
			l.changes.Tokens = append(l.changes.Tokens, token)
		}
	}
	for holder := range l.loadedTokens {
		if l.tokens[holder] == nil {
			l.changes.EndedTokens = append(l.changes.EndedTokens, holder)
		}
	}
}
