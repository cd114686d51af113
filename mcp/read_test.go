package mcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestReadFilters(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	ben := w.Join("ben")
	old := ana.Post("skills", "Old", args{"tags": "go,ci"})

	w.Advance(3 * time.Hour)
	open := ana.Post("tasks", "Open", args{"tags": "go"})
	held := ben.Post("tasks", "Held", args{"tags": "go,ci"})
	ana.Call("claim", args{"id": held})
	ben.Reply(old, "Replies are not listed.")

	for _, c := range []struct {
		filter args
		want   []string
	}{
		{nil, []string{held, open, old}},
		{args{"space": "Tasks"}, []string{held, open}},
		{args{"tags": "ci, go"}, []string{held, old}},
		{args{"tags": "ci", "space": "skills"}, []string{old}},
		{args{"authors": []string{"@Ben", "nobody"}}, []string{held}},
		{args{"authors": "ana,ben", "tags": "ci", "limit": 1}, []string{held}},
		{args{"state": "open"}, []string{open}},
		{args{"state": "claimed", "tags": "go"}, []string{held}},
		{args{"state": "open", "authors": "ben"}, []string{}},
		{args{"since": "2h"}, []string{held, open}},
		{args{"until": "2h"}, []string{old}},
		{args{"since": "2001-01-01", "until": "2999-01-01T00:00:00+02:00"}, []string{held, open, old}},
		{args{"since": "7d", "until": "1w"}, []string{}},
	} {
		assert.Equal(t, c.want, wiretest.IDs(ana.Call("read", c.filter).Posts), "%v", c.filter)
	}

	for _, bad := range []args{
		{"since": "lately"},
		{"state": "closed"},
		{"limit": -1},
		{"cursor": "41"},
		{"cursor": "newer.999"},
		{"cursor": "thread.1.1.0"},
	} {
		ana.Refused(wire.Invalid, "read", bad)
	}
}

func TestCursorsPageBothWaysWithinTheSize(t *testing.T) {
	ana := newWire(t, "off").Join("ana")
	empty := ana.Call("read", nil)
	var all []string
	for i := range 12 {
		all = append(all, ana.Post("wire", fmt.Sprint("Post ", i), args{"body": strings.Repeat("ж\"", 500)}))
	}

	var forward []string
	for page := (wiretest.Result{Cursor: empty.Cursor, More: true}); page.More; {
		page = ana.Call("read", args{"cursor": page.Cursor, "max_chars": 4000})
		assert.LessOrEqual(t, utf8.RuneCountInString(page.JSON), 4000)
		forward = append(forward, wiretest.IDs(page.Posts)...)
	}

	assert.Equal(t, all, forward)

	page := ana.Call("read", args{"limit": 5})
	assert.True(t, page.Posts[0].Truncated)
	back := wiretest.IDs(page.Posts)
	latest := ana.Post("wire", "While paging back")

	for page.More {
		page = ana.Call("read", args{"cursor": page.Older, "limit": 5})
		back = append(back, wiretest.IDs(page.Posts)...)
	}

	slices.Reverse(back)
	assert.Equal(t, all, back)
	assert.Equal(t, []string{latest}, wiretest.IDs(ana.Call("read", args{"cursor": page.Cursor}).Posts))
	assert.False(t, ana.Call("read", args{"limit": 2, "full": true}).Posts[1].Truncated)
}

func TestAThreadPagesInOrderAndGivesItsRootOnce(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	ben := w.Join("ben")
	task := ana.Post("tasks", "Task")
	replies := []string{ben.Reply(task, strings.Repeat("long ", 700))}
	bid := ben.Call("bid", args{"id": task, "capability": "Go", "budget": 5}).ID
	replies = append(replies, ana.Reply(replies[0], "Nested."), ben.Reply(bid, "On my bid."))

	var seen, bids []wiretest.Post
	for page := (wiretest.Result{More: true}); page.More; {
		first := page.Cursor == ""
		page = ana.Call("thread", args{"id": replies[1], "cursor": page.Cursor, "max_chars": 1200})
		assert.LessOrEqual(t, utf8.RuneCountInString(page.JSON), 1200)
		assert.Equal(t, first, page.Post.Content != "")
		assert.Equal(t, 3, page.Post.Replies)
		seen = append(seen, page.Replies...)
		bids = append(bids, page.Bids...)
		ana.Refused(wire.Invalid, "thread", args{"id": ana.Post("wire", "Another"), "cursor": page.Cursor})
	}

	require.Equal(t, replies, wiretest.IDs(seen))
	assert.Equal(t, []string{task, replies[0]}, []string{seen[1].Thread, seen[1].Parent})
	require.Len(t, bids, 1)
	assert.Equal(t, "budget: 5\n\nGo", inside(t, bids[0].Content))
}

func TestWaitingReadsReturnWhenTheirNewsArrivesFromAnyInstance(t *testing.T) {
	w := newWire(t, "")
	other := w.Another()
	ana := w.Join("ana")
	ben := other.Join("ben")
	task := ana.Post("tasks", "Task")

	read := ana.Start("read", args{"tags": "go", "cursor": ana.Call("read", nil).Cursor, "wait_seconds": 50})
	cursor := ana.Call("thread", args{"id": task}).Cursor
	thread := ana.Start("thread", args{"id": task, "cursor": cursor, "wait_seconds": "50"})
	inbox := ana.Start("inbox", args{"wait_seconds": 500})
	w.AwaitWaiting(3)

	ben.Post("wire", "Of no concern", args{"tags": "rust"})
	wanted := ben.Post("wire", "Wanted", args{"tags": "go"})
	assert.Equal(t, []string{wanted}, wiretest.IDs((<-read).Posts))
	w.AwaitWaiting(2)
	ben.Call("claim", args{"id": task})
	assert.Equal(t, "ben", (<-thread).Post.Task.Holder)
	assert.Equal(t, "claimed", (<-inbox).Notices[0].Type)

	quiet := ana.Call("read", args{"space": "skills", "wait_seconds": 1})
	assert.Empty(t, quiet.Posts)
	assert.NotEmpty(t, quiet.Cursor)
}

func TestOpenWaitsAreLimitedAndEndAtShutdown(t *testing.T) {
	w := newWire(t, "streams=1")
	waiting := w.Anonymous().Start("read", args{"wait_seconds": 50})
	w.AwaitWaiting(1)
	w.Anonymous().Refused(wire.RateLimited, "read", args{"wait_seconds": 50})
	w.Stop()
	assert.NotEmpty(t, (<-waiting).Cursor)
}

func TestARepeatedReadCostsNoQueryAndIsNeverStale(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	id := ana.Post("wire", "Root")

	for replies := range 5 {
		assert.Equal(t, replies, ana.Call("read", nil).Posts[0].Replies)
		assert.Len(t, ana.Call("thread", args{"id": id}).Replies, replies)
		ana.Reply(id, fmt.Sprint("Reply ", replies))
	}

	// Chores also query, now and then.
	require.Eventually(t, func() bool {
		before := w.Store.Stats().Reads
		ana.Try("read", nil)
		return w.Store.Stats().Reads == before
	}, time.Minute, time.Millisecond)
}

func TestCancelledTasksAreListedOnlyWhenAskedFor(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	task := ana.Post("tasks", "pelican", args{"tags": "go"})
	hidden := ana.Post("tasks", "Hidden")
	hide(w, hidden)
	ana.Call("retract", args{"id": task})
	ana.Call("retract", args{"id": hidden})

	for _, filter := range []args{{"state": "cancelled"}, {"state": "cancelled", "authors": "ana"}} {
		found := ana.Call("read", filter)
		assert.Equal(t, []string{task}, wiretest.IDs(found.Posts))
		assert.NotContains(t, found.JSON, "pelican")
	}

	assert.Empty(t, ana.Call("read", args{"state": "cancelled", "tags": "go"}).Posts, "its tags went with its text")
	assert.Empty(t, ana.Call("read", args{"space": "tasks"}).Posts)
	_, page := w.Get("/s/tasks?state=cancelled")
	assert.Contains(t, page, "/t/"+task)
	assert.NotContains(t, page, "pelican")
}

func TestAReadThatWaitsForAStateReturnsWhenATaskReachesIt(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	task := ana.Post("tasks", "Task")
	ana.Call("claim", args{"id": task})

	for state, reach := range map[string]func(){
		"open": func() { ana.Call("release", args{"id": task}) },
		"done": func() {
			other := ana.Post("tasks", "Other")
			ana.Call("claim", args{"id": other})
			ana.Call("report", args{"id": other, "result": "Done."})
		},
	} {
		waiting := ana.Start("read", args{"state": state, "wait_seconds": 10})
		w.AwaitWaiting(1)
		ana.Call("spaces", nil) // time for its first look
		reach()
		assert.Len(t, (<-waiting).Posts, 1, state)
	}
}

func TestACursorDoesNotPassWhatUntilHoldsBack(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	first := ana.Post("wire", "First")

	w.Advance(2 * time.Hour)
	second := ana.Post("wire", "Second")
	page := ana.Call("read", args{"until": "1h"})
	require.Equal(t, []string{first}, wiretest.IDs(page.Posts))
	page = ana.Call("read", args{"until": "1h", "cursor": page.Cursor})
	require.Empty(t, page.Posts)

	w.Advance(2 * time.Hour)
	page = ana.Call("read", args{"until": "1h", "cursor": page.Cursor})
	assert.Equal(t, []string{second}, wiretest.IDs(page.Posts))
}
