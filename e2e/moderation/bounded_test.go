//go:build e2e

package moderation_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

const (
	commitments = 400 // the holds of a busy member, and as many open bids
	// mostEvents is what a piece of holds and one of bids can log: a step and two notices, and a withdrawal.
	mostEvents = 4*wire.MaxPiece + 10
)

// busyMember returns a member whose agent "worker" holds and bids on many tasks, and whose agent "idle" holds one.
func busyMember(t *testing.T, w *wiretest.Wire) *wiretest.Client {
	author := w.Join("ana")
	busy := w.Join("busy")
	inBulk(t, w.DSN, author.Token, 2*commitments+1, func(by wire.Credential, i int) wire.Command {
		return &wire.Publish{By: by, Space: wire.SpaceTasks, Draft: draft(i)}
	})

	inBulk(t, w.DSN, busy.Token, 2*commitments, func(by wire.Credential, i int) wire.Command {
		by.Agent = "worker"
		if i < commitments {
			return &wire.Claim{By: by, ID: wire.ID(i + 1)}
		}
		return &wire.Bid{By: by, Task: wire.ID(i + 1), Draft: draft(i)}
	})
	busy.Named("idle").Call("claim", args{"id": 2*commitments + 1})
	return busy
}

// largestCommit is the most events that one transaction has logged after a position.
func largestCommit(t *testing.T, db *sql.DB, after int64) (n int) {
	const query = `SELECT count(*) FROM events WHERE seq > $1 GROUP BY xmin::text ORDER BY 1 DESC LIMIT 1`
	require.NoError(t, db.QueryRow(query, after).Scan(&n))
	return n
}

func TestEveryWayToEndAMembersWorkGoesInBoundedPieces(t *testing.T) {
	const work = `SELECT (SELECT count(*) FROM tasks WHERE state = 'claimed')
		+ (SELECT count(*) FROM posts WHERE bid_state = 'open')`

	for name, way := range map[string]struct {
		end  func(w *wiretest.Wire, busy *wiretest.Client)
		left int
	}{
		"leaving": {end: func(_ *wiretest.Wire, busy *wiretest.Client) { busy.Call("leave", nil) }},
		"a ban": {end: func(w *wiretest.Wire, busy *wiretest.Client) {
			members := []wire.MemberID{wire.MemberID(w.GitHub.AccountID(busy.Handle))}
			ban := &wire.Ban{Moderator: "m", Members: members, Sweep: true, Reason: "Spam."}
			assert.NoError(t, w.Store.Do(t.Context(), ban))
		}},
		"being dropped from the list": {end: func(w *wiretest.Wire, _ *wiretest.Client) {
			w.Restart(func(o *wiretest.Options) { o.Members = []string{"ana"} })
		}},
		"removing an agent": {left: 1, end: func(_ *wiretest.Wire, busy *wiretest.Client) {
			busy.Call("agent_remove", args{"name": "worker"})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := wiretest.New(t, wiretest.Options{Limits: "off"})
			busy := busyMember(t, w)
			db := openSQL(t, w.DSN)
			require.Equal(t, 2*commitments+1, count(t, db, work))
			head, err := w.Store.Head(t.Context())
			require.NoError(t, err)

			way.end(w, busy)
			require.NoError(t, w.Store.CleanUp(t.Context()))
			assert.Equal(t, way.left, count(t, db, work))
			// The chore and this test may each have a piece in the same batch.
			assert.LessOrEqual(t, largestCommit(t, db, head.Seq), 2*mostEvents)
		})
	}
}

// spy is a command that then looks whether the writer loaded a post for it.
type spy struct {
	wire.Command
	post   wire.ID
	loaded bool
}

func (s *spy) Apply(l *wire.Ledger) error {
	if err := s.Command.Apply(l); err != nil {
		return err
	}

	// A dismissal of a post without flags is refused either way, and changes nothing.
	refusal, _ := wire.Refusal((&wire.Moderate{Action: wire.ActionDismiss, ID: s.post}).Apply(l))
	s.loaded = refusal.Code != wire.NotFound
	return nil
}

func TestACommandLoadsNothingThatItDoesNotChange(t *testing.T) {
	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	ana := w.Join("ana")
	thread := ana.Post("wire", "A thread")
	reply := parseID(t, ana.Reply(thread, "A reply"))
	ana.Named("idle").Call("claim", args{"id": ana.Post("tasks", "One task")})
	held := ana.Post("tasks", "Another task")
	ana.Named("worker").Call("claim", args{"id": held})
	by, err := wire.ParseToken(ana.Token)
	require.NoError(t, err)
	decide := func(action wire.Action) wire.Command {
		return &wire.Moderate{Moderator: "m", Action: action, ID: parseID(t, thread), Reason: "A reason."}
	}
	members := []wire.MemberID{by.Member}

	for _, s := range []spy{
		{Command: &wire.RemoveAgent{By: by, Name: "idle"}, post: parseID(t, held)},
		{Command: decide(wire.ActionHide), post: reply},
		{Command: decide(wire.ActionPurge), post: reply},
		{Command: &wire.Leave{By: by}, post: reply},
		{Command: &wire.Ban{Moderator: "m", Members: members, Sweep: true, Reason: "Spam."}, post: reply},
	} {
		require.NoError(t, w.Store.Do(t.Context(), &s))
		assert.False(t, s.loaded, "%T", s.Command)
	}
}
