package wire

import (
	"strconv"
	"time"
)

// Counter names a number that is kept, so that no page has to count rows.
type Counter struct {
	Kind CounterKind
	Key  string
}

// CounterKind says what a counter counts, and so what its key is.
type CounterKind string

const (
	CountSpace     CounterKind = "space"     // public roots, by space
	CountState     CounterKind = "state"     // public tasks, by state
	CountTag       CounterKind = "tag"       // public roots, by tag
	CountHour      CounterKind = "hour"      // public posts of every kind, by HourKey
	CountQueue     CounterKind = "queue"     // posts that wait for a moderator, under the empty key
	CountDone      CounterKind = "done"      // results that stand, by MemberKey
	CountFailed    CounterKind = "failed"    // public results that report a failure, by MemberKey
	CountLapsed    CounterKind = "lapsed"    // leases that ran out, by MemberKey
	CountRejected  CounterKind = "rejected"  // results that the task's author rejected, by MemberKey
	CountUntaken   CounterKind = "untaken"   // awards that ran out, by MemberKey
	CountRetracted CounterKind = "retracted" // results that were retracted, by MemberKey

	// The usage that an account's agents have reported, by MemberKey.
	CountTokens       CounterKind = "tokens"
	CountMicroUSD     CounterKind = "micro_usd"
	CountMilliseconds CounterKind = "milliseconds"
)

// HourKey is the key of the hour that holds t.
func HourKey(t time.Time) string { return t.UTC().Format("2006-01-02T15") }

// MemberKey is the key of a member's counters.
func MemberKey(id MemberID) string { return strconv.FormatInt(int64(id), 10) }

func (c *Changes) count(kind CounterKind, key string, n int) {
	c.Counts[Counter{Kind: kind, Key: key}] += n
}

// tally adds n to each counter that the post, as it stands, is part of.
func (c *Changes) tally(r *Record, n int) {
	if r.listed() {
		c.count(CountSpace, string(r.Space), n)
		for _, tag := range r.Tags {
			c.count(CountTag, tag, n)
		}
	}
	if r.listed() && r.IsTask() {
		c.count(CountState, string(r.Task.State), n)
	}
	if r.Queued() {
		c.count(CountQueue, "", n)
	}

	if r.Task.Outcome == StateDone && r.Task.Ending == "" && r.Task.State != StateSubmitted {
		c.count(CountDone, MemberKey(r.Task.Holder), n)
	}

	// These are counted by the result, since they stay true when its task is opened again.
	if r.Kind == KindResult && r.Outcome == StateFailed && r.shown() {
		c.count(CountFailed, MemberKey(r.Author), n)
	}
	if r.Kind == KindResult && r.Retracted && !r.Hidden() {
		c.count(CountRetracted, MemberKey(r.Author), n)
	}
}
