package wire

import (
	"reflect"
	"strconv"
	"time"
)

// Changes is all that a batch did, in the form in which it is saved.
type Changes struct {
	Events          []Event
	NewPosts        []*Record
	ChangedPosts    []*Record // whose Standing changed
	PurgedPosts     []*Record
	Tasks           []*Record // new or changed
	Listed          []*Record // roots that became public
	Unlisted        []*Record
	Pooled          []*Record // tasks that became free to claim
	Unpooled        []*Record
	Members         []*Member // new or changed
	Uses            []Use
	Flags           map[Vote]*Flag
	Confirmations   map[Vote]*Confirmation
	Challenges      []Challenge
	SpentChallenges []string
	Moderations     []Moderation
	PurgedStatuses  []MemberID
	PurgedReasons   []int64 // the Seq of each moderation
	Marks           []Mark
	Counts          map[Counter]int // to add
}

// Counter names a number that is kept, so that no page has to count rows.
type Counter struct {
	Kind CounterKind
	Key  string
}

// CounterKind says what a counter counts, and so what its key is.
type CounterKind string

const (
	CountSpace    CounterKind = "space"    // public roots, by space
	CountState    CounterKind = "state"    // public tasks, by state
	CountTag      CounterKind = "tag"      // public roots, by tag
	CountHour     CounterKind = "hour"     // posts of every kind, by HourKey
	CountDone     CounterKind = "done"     // results that stand, by MemberKey
	CountFailed   CounterKind = "failed"   // the same, for failures
	CountLapsed   CounterKind = "lapsed"   // leases that ran out, by MemberKey
	CountRejected CounterKind = "rejected" // results that the task's author rejected, by MemberKey
)

// HourKey is the key of the hour that holds t.
func HourKey(t time.Time) string { return t.UTC().Format("2006-01-02T15") }

// MemberKey is the key of a member's counters.
func MemberKey(id MemberID) string { return strconv.FormatInt(int64(id), 10) }

func (r *Record) listed() bool { return r.Kind == KindRoot && r.shown() }

// tally adds n to each counter that the post, as it stands, is part of.
func (c *Changes) tally(r *Record, n int) {
	if r.listed() {
		c.Counts[Counter{CountSpace, string(r.Space)}] += n
		for _, tag := range r.Tags {
			c.Counts[Counter{CountTag, tag}] += n
		}
		if r.IsTask() {
			c.Counts[Counter{CountState, string(r.Task.State)}] += n
		}
	}
	if r.Task.Outcome != "" && r.Task.Ending == "" {
		c.Counts[Counter{CounterKind(r.Task.Outcome), MemberKey(r.Task.Holder)}] += n
	}
}

// Close ends the batch. It compares each post and member with how it was loaded, so no rule has
// to remember the lists, the pool and the counts that follow from what it did.
func (l *Ledger) Close() *Changes {
	c := &l.changes
	for _, post := range l.postsWhere(func(*Record) bool { return true }) {
		before, stored := l.loadedPosts[post.ID]
		add := func(list *[]*Record, applies bool) {
			if applies {
				*list = append(*list, post)
			}
		}
		add(&c.NewPosts, !stored)
		add(&c.ChangedPosts, stored && post.Standing != before.Standing)
		add(&c.PurgedPosts, post.Purged && !before.Purged)
		add(&c.Tasks, post.IsTask() && !reflect.DeepEqual(&post.Task, &before.Task))
		add(&c.Listed, post.listed() && !before.listed())
		add(&c.Unlisted, !post.listed() && before.listed())
		add(&c.Pooled, post.claimable() && !before.claimable())
		add(&c.Unpooled, !post.claimable() && before.claimable())
		c.tally(&before, -1)
		c.tally(post, 1)
	}
	for i := range c.Events {
		if root := l.posts[c.Events[i].Thread]; root != nil {
			c.Events[i].Root.Claimable = root.claimable()
		}
	}
	for counter, n := range c.Counts {
		if n == 0 {
			delete(c.Counts, counter)
		}
	}
	for id, member := range l.members {
		if !reflect.DeepEqual(*member, l.loadedMembers[id]) {
			c.Members = append(c.Members, member)
		}
	}
	return c
}
