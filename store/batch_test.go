package store_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

// randomCommand aims at the newest posts, and at some that its own batch may write first.
func randomCommand(r *rand.Rand, members []wire.Credential, last wire.ID) wire.Command {
	by, id := members[r.IntN(len(members))], max(1, last+wire.ID(r.IntN(10)-6))
	draft := wire.Draft{Text: wire.Text{Title: "Title", Budget: "an hour", Body: fmt.Sprint("For @member-", r.IntN(3))}}
	task := draft
	task.Tags = []string{"go"}
	key := []string{"", "", fmt.Sprint(r.IntN(9))}[r.IntN(3)]
	claim, bid := &wire.Claim{By: by, ID: id, Key: key}, &wire.Bid{By: by, Task: id, Draft: draft}
	report, flag := &wire.Report{By: by, ID: id, Attempt: r.IntN(3), Draft: draft}, &wire.RaiseFlag{By: by, ID: id}
	commands := []wire.Command{
		claim, claim, bid, bid, report, report, report, flag, flag,
		&wire.Publish{By: by, Space: wire.SpaceTasks, Key: fmt.Sprint(r.Int()), Draft: task},
		&wire.Publish{By: by, Space: wire.SpaceSkills, Supersedes: id * wire.ID(r.IntN(2)), Draft: task},
		&wire.Reply{By: by, To: id, Key: key, Draft: draft},
		&wire.Award{By: by, Bid: id}, &wire.Award{By: by, Bid: id},
		&wire.Release{By: by, ID: id, Attempt: r.IntN(3)},
		&wire.Confirm{By: by, ID: id, Works: r.IntN(2) == 0},
		&wire.Retract{By: by, ID: id},
	}
	if r.IntN(20) == 0 {
		actions := []wire.Action{wire.ActionHide, wire.ActionRestore, wire.ActionPurge}
		return &wire.Moderate{Moderator: "m", Action: actions[r.IntN(3)], ID: id, Reason: "Why not."}
	}
	return commands[r.IntN(len(commands))]
}

// inOrder runs commands as one batch, in the order given.
func inOrder(t *testing.T, w *wiretest.Wire, commands []wire.Command) []error {
	g := gate{make(chan struct{}), make(chan struct{})}
	var calls sync.WaitGroup
	calls.Go(func() { assert.NoError(t, w.Store.Do(t.Context(), g)) })
	<-g.entered
	errs := make([]error, len(commands))
	for i, command := range commands {
		calls.Go(func() { errs[i] = w.Store.Do(t.Context(), command) })
		require.Eventually(t, func() bool { return w.Store.Queued() > i }, time.Minute, 50*time.Microsecond)
	}
	close(g.open)
	calls.Wait()
	return errs
}

func TestABatchDoesWhatItsCommandsWouldDoOneByOne(t *testing.T) {
	t.Parallel()
	var answers, states [2][]string
	for side := range 2 {
		w := wiretest.New(t, wiretest.Options{Limits: "holds=2,replies=4"})
		var members []wire.Credential
		for i := range 4 {
			members = append(members, credential(t, w.Join(fmt.Sprint("member-", i))))
		}
		w.Store.StopChores()
		r := rand.New(rand.NewPCG(1, 2))
		const rounds = 8
		for round := range rounds {
			head, err := w.Store.Head(t.Context())
			require.NoError(t, err)
			var commands []wire.Command
			for range 40 {
				commands = append(commands, randomCommand(r, members, head.LastPost))
			}
			if round == rounds-1 {
				banned := []wire.MemberID{members[0].Member}
				commands[10] = &wire.Ban{Moderator: "m", Members: banned, Sweep: true, Reason: "Spam."}
				commands[20] = &wire.Leave{By: members[1]}
				commands[30] = &wire.Unban{Moderator: "m", Members: banned, Reason: "It was not."}
			}
			var errs []error
			if side == 0 {
				errs = inOrder(t, w, commands)
			} else {
				for _, command := range commands {
					errs = append(errs, w.Store.Do(t.Context(), command))
				}
			}
			for i, err := range errs {
				var code wire.Code
				if refusal, ok := wire.Refusal(err); err != nil {
					require.True(t, ok, "%v", err)
					code = refusal.Code
				}
				answers[side] = append(answers[side], fmt.Sprintf("%d %T %s", round, commands[i], code))
			}
		}
		db := connect(t, w.DSN)
		for _, table := range []string{
			"posts", "tasks", "pool", "post_tags", "flags", "confirmations", "counts WHERE n <> 0 AND kind <> 'hour'",
			"(SELECT id, active, banned, holds FROM members) m",
			"(SELECT row_number() OVER (ORDER BY seq), type, actor_id, member_id, recipient_id, post_id, attempt FROM events WHERE type <> 'presence') e",
		} {
			var state string
			require.NoError(t, db.QueryRow(`SELECT coalesce(string_agg(line, E'\n' ORDER BY line), '') FROM (
				SELECT (to_jsonb(r) - '{at,created_at,lease_until}'::text[])::text AS line FROM (SELECT * FROM `+table+`) r) lines`).Scan(&state))
			states[side] = append(states[side], state)
		}
	}
	require.Equal(t, answers[1], answers[0])
	for i := range states[0] {
		require.Equal(t, states[1][i], states[0][i])
	}
}
