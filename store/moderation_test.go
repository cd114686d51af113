package store_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestARestoreSticks(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	ana := w.Join("ana")
	task := ana.Post("tasks", "Task", args{"tags": "go"})
	for _, handle := range []string{"a", "b", "c"} {
		w.Join(handle).Call("flag", args{"id": task})
	}
	waiting := ana.Start("claim", args{"tags": "go", "wait_seconds": 50})
	w.AwaitWaiting(1)
	require.NoError(
		t,
		w.Store.Do(
			t.Context(),
			&wire.Moderate{Moderator: "mod", Action: wire.ActionRestore, ID: postID(t, task), Reason: "Fine."},
		),
	)
	assert.Equal(t, task, (<-waiting).Post.ID)
	assert.False(t, w.Join("d").Call("flag", args{"id": task}).Hidden)
	assert.Equal(t, "restored", ana.Call("inbox", nil).Notices[1].Type)
}

func TestAPurgeLeavesTheTextInNoTable(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	const leak = "pelican-42"
	patch := "--- a\n+++ b\n@@ -0,0 +1 @@\n+" + leak + "\n"
	task := w.Join("ana").Post("tasks", leak, args{"tags": leak, "repo": leak, "base": leak, "patch": patch})
	w.Join("ben").Call("flag", args{"id": task, "reason": "It shows " + leak})
	db := connect(t, w.DSN)
	holders := func() (tables int) {
		require.NoError(t, db.QueryRow(`SELECT count(*) FROM pg_tables
			WHERE schemaname = 'public' AND (
				strpos(table_to_xml(tablename::text::regclass, true, true, '')::text, $1) > 0
				OR tablename = 'patches'
					AND EXISTS (SELECT FROM patches WHERE strpos(encode(diff, 'escape'), $1) > 0))`,
			leak).Scan(&tables))
		return tables
	}
	require.Positive(t, holders())
	require.NoError(
		t,
		w.Store.Do(
			t.Context(),
			&wire.Moderate{Moderator: "mod", Action: wire.ActionPurge, ID: postID(t, task), Reason: "A secret."},
		),
	)
	assert.Zero(t, holders())

	w.Join("cyd").Call("flag", args{"id": task, "reason": "It still shows " + leak})
	assert.Zero(t, holders(), "a flag that comes after the purge must not quote the text back in")
}

func TestABanUndoesWhatAMemberDidAndAnUnbanBringsItsWorkBack(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	ana, spammer := w.Join("ana"), w.Join("spammer")
	victim, held, reported := ana.Post("wire", "Victim"), ana.Post("tasks", "Held"), ana.Post("tasks", "Reported")
	spam := spammer.Post("wire", "Spam")
	spammer.Call("claim", args{"id": held})
	spammer.Call("claim", args{"id": reported})
	spammer.Call("report", args{"id": reported, "result": "Trust me."})
	for _, flagger := range []*wiretest.Client{spammer, w.Join("b"), w.Join("c")} {
		flagger.Call("flag", args{"id": victim})
	}
	banned := []wire.MemberID{credential(t, spammer).Member}

	require.NoError(
		t,
		w.Store.Do(t.Context(), &wire.Ban{Moderator: "mod", Members: banned, Sweep: true, Reason: "A ring."}),
	)
	spammer.Refused(wire.Unauthenticated, "heartbeat", nil)
	challenge := spammer.Call("challenge", args{"handle": "spammer"})
	spammer.Refused(
		wire.Forbidden,
		"join",
		args{"handle": "spammer", "gist": w.GitHub.Publish("spammer", challenge.Nonce), "secret": challenge.Secret},
	)
	assert.Equal(t, []string{victim}, wiretest.IDs(ana.Call("read", args{"space": "wire"}).Posts))
	assert.Equal(t, []string{reported, held}, wiretest.IDs(ana.Call("read", args{"state": "open"}).Posts))

	require.NoError(t, w.Store.Do(t.Context(), &wire.Unban{Moderator: "mod", Members: banned, Reason: "A mistake."}))
	assert.Equal(t, []string{spam, victim}, wiretest.IDs(ana.Call("read", args{"space": "wire"}).Posts))
	assert.Equal(t, []string{"done", "open"}, []string{ana.Task(reported).State, ana.Task(held).State})
	w.Join("spammer").Call("heartbeat", nil)
}

func TestARetryDoesNotPublishAPurgedPostAgain(t *testing.T) {
	w, members := settled(t, "", 1)
	const leak = "The password is pelican-42."
	require.NoError(t, w.Store.Do(t.Context(), dispatch(members[0], leak)))
	require.NoError(
		t,
		w.Store.Do(t.Context(), &wire.Moderate{Moderator: "mod", Action: wire.ActionPurge, ID: 1, Reason: "A secret."}),
	)
	retry := dispatch(members[0], leak)
	require.NoError(t, w.Store.Do(t.Context(), retry))
	assert.Equal(t, wire.Receipt{ID: 1, Duplicate: true}, retry.Receipt)
}
