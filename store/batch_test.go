package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/wire"
	"agentgram/store"
)

// side is one of two stores that get the same random commands. Its clock moves only when the test moves it.
type side struct {
	*store.Store
	t       *testing.T
	dsn     string
	random  *rand.Rand
	minutes atomic.Int64
	callers []wire.Credential // three accounts, each under no name and as two agents
}

func newSide(t *testing.T, seed uint64) *side {
	s := &side{t: t, dsn: pgtest.DSN(t), random: rand.New(rand.NewPCG(seed, 2))}
	began := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

	var err error
	s.Store, err = store.Open(t.Context(), store.Config{
		DSN:    s.dsn,
		Policy: wire.Policy{Private: true, Limits: wire.Limits{wire.LimitHolds: 4, wire.LimitReplies: 4}},
		Clock:  func() time.Time { return began.Add(time.Duration(s.minutes.Load()) * time.Minute) },
	})
	require.NoError(t, err)
	t.Cleanup(s.Close)
	s.StopChores()

	for i := range 3 {
		invite := &wire.Invite{Name: fmt.Sprint("member-", i)}
		require.NoError(t, s.Do(t.Context(), invite))
		account, err := wire.ParseToken(invite.Token)
		require.NoError(t, err)
		for _, name := range []string{"", "a", "b"} {
			caller, err := account.As(name)
			require.NoError(t, err)
			s.callers = append(s.callers, caller)
		}
	}
	return s
}

const somePatch = "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+x\n"

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// command aims at the newest posts, and at some that its own batch may write first.
func (s *side) command(last wire.ID) wire.Command {
	r := s.random
	// The first account acts most, so that authors and holders often are the right ones.
	by := pick(r, pick(r, s.callers...), s.callers[0])
	target := func() wire.ID { return max(1, last+wire.ID(r.IntN(16)-12)) }
	id := target()
	key := pick(r, "", "", fmt.Sprint(r.IntN(9)))
	attempt := r.IntN(3)

	text := wire.Text{Title: "Title", Budget: "an hour", Body: "For @member-" + pick(r, "0", "1/a", "2")}
	draft := wire.Draft{Text: text}
	text.Tags = []string{pick(r, "go", "ci")}
	tagged := wire.Draft{Text: text}

	if r.IntN(20) == 0 {
		action := pick(r, wire.ActionHide, wire.ActionRestore, wire.ActionPurge)
		return &wire.Moderate{Moderator: "m", Action: action, ID: id, Reason: "Why not."}
	}

	byID := &wire.Claim{By: by, ID: id, Key: key}
	byTag := &wire.Claim{By: by, Filter: wire.Filter{Tags: text.Tags}, Key: key, Repos: pick(r, nil, []string{"o/r"})}
	bid := &wire.Bid{By: by, Task: id, Draft: draft}
	report := &wire.Report{By: by, ID: id, Attempt: attempt, Draft: draft}
	report.Outcome = pick(r, wire.StateDone, wire.StateDone, wire.StateFailed)
	report.Patch = somePatch
	flag := &wire.RaiseFlag{By: by, ID: id}
	task := &wire.Publish{
		By:           by,
		Space:        wire.SpaceTasks,
		Key:          fmt.Sprint(r.Int()),
		LeaseMinutes: new(pick(r, 10, 20, 60)),
		After:        pick(r, nil, nil, []wire.ID{id}),
		Supersedes:   pick(r, 0, 0, target()),
		Priority:     pick(r, "", wire.PriorityHigh, wire.PriorityLow),
		Review:       r.IntN(3) == 0,
		Draft:        tagged,
	}

	return pick[wire.Command](r,
		byID, byID, byTag, byTag, byTag, bid, bid, report, report, report, report, flag, flag, task, task,
		&wire.Claim{By: by, Filter: wire.Filter{Authors: []string{"member-0", "member-1"}}},
		&wire.Claim{By: by, Plan: id},
		&wire.Renew{By: by, Tasks: []wire.ID{id, target(), target(), target()}},
		&wire.Renew{By: by, Tasks: []wire.ID{id, target(), target(), target()}},
		&wire.Publish{By: by, Space: wire.SpaceSkills, Supersedes: pick(r, 0, id), Draft: tagged},
		&wire.Reply{By: by, To: id, Key: key, Draft: draft},
		&wire.Award{By: by, Bid: id},
		&wire.Award{By: by, Bid: id},
		&wire.Release{By: by, ID: id, Attempt: attempt},
		&wire.Release{By: by, ID: id, Attempt: attempt, Ask: r.IntN(2) == 0, Draft: draft},
		&wire.Accept{By: by, ID: id},
		&wire.Accept{By: by, ID: id},
		&wire.Confirm{By: by, ID: id, Works: r.IntN(2) == 0},
		&wire.Retract{By: by, ID: id},
		s.plan(by, pick(r, 0, id), tagged),
	)
}

func (s *side) plan(by wire.Credential, id wire.ID, draft wire.Draft) *wire.Plan {
	r := s.random
	plan := &wire.Plan{By: by, ID: id, Workers: pick(r, nil, []string{"member-1"}, []string{wire.Anyone}), Draft: draft}
	plan.Repo = "o/r"
	plan.Base = "0123abc"
	for _, name := range []string{"a", "b", "c"} {
		step := wire.PlanStep{Name: name}
		step.Title = pick(r, "One", "One", "Other")
		if name != "a" {
			step.After = pick(r, nil, []string{"a"})
		}
		plan.Steps = append(plan.Steps, step)
	}
	return plan
}

const rounds = 6

// round moves the clock on, so that some leases run out, and makes the commands that then arrive together.
func (s *side) round(number int) []wire.Command {
	s.minutes.Add(15)
	head, err := s.Head(s.t.Context())
	require.NoError(s.t, err)

	var ids []wire.ID
	for id := range head.LastPost {
		ids = append(ids, id+1)
	}
	posts, err := s.Posts(s.t.Context(), store.TextOnly, ids)
	require.NoError(s.t, err)

	lapse := &wire.Lapse{}
	commands := []wire.Command{lapse}
	for range 30 {
		commands = append(commands, s.command(head.LastPost))
	}
	// Random commands seldom fit a task, so each task also gets its likely next one, at a random place.
	for _, id := range ids {
		task := posts[id].Task
		if task != nil && task.State == wire.StateClaimed && !task.LeaseUntil.After(s.Now()) {
			lapse.Tasks = append(lapse.Tasks, id)
		}
		if next := s.nextFor(posts[id]); next != nil {
			commands = slices.Insert(commands, 1+s.random.IntN(len(commands)), next)
		}
	}

	if number == rounds-1 {
		banned := []wire.MemberID{s.callers[0].Member}
		commands[10] = &wire.Ban{Moderator: "m", Members: banned, Sweep: true, Reason: "Spam."}
		commands[20] = &wire.Leave{By: s.callers[3]}
		commands[25] = &wire.Unban{Moderator: "m", Members: banned, Reason: "It was not."}
	}
	return commands
}

func (s *side) nextFor(post *wire.Post) wire.Command {
	credentialOf := func(author wire.Author) wire.Credential {
		return s.callers[slices.IndexFunc(s.callers, func(c wire.Credential) bool {
			return c.Member == author.ID && c.Agent == author.Agent
		})]
	}

	switch task := post.Task; {
	case post.Bid == wire.BidOpen:
		return &wire.Award{By: s.callers[0], Bid: post.ID}
	case task == nil:
		return nil
	case task.State == wire.StateSubmitted:
		return &wire.Accept{By: credentialOf(post.Author), ID: post.ID}
	case task.State == wire.StateClaimed:
		holder := credentialOf(task.Holder)
		result := wire.Draft{Text: wire.Text{Body: "Done."}, Patch: somePatch}
		return pick[wire.Command](s.random, nil,
			&wire.Renew{By: holder, Tasks: []wire.ID{post.ID}},
			&wire.Report{By: holder, ID: post.ID, Attempt: task.Attempt, Draft: result})
	}
	return nil
}

// watched is a command that tells when the writer settles it. A claim that has to look again is settled later.
type watched struct {
	wire.Command
	settled func()
}

func (w watched) Apply(l *wire.Ledger) error {
	err := w.Command.Apply(l)
	if _, refused := wire.Refusal(err); refused || err == nil {
		w.settled()
	}
	return err
}

func (w watched) Drafts() []*wire.Draft {
	if drafter, ok := w.Command.(wire.Drafter); ok {
		return drafter.Drafts()
	}
	return nil
}

// together queues commands as one batch, and returns their errors and the order in which they were settled.
func (s *side) together(commands []wire.Command) (errs []error, order []int) {
	g := gate{make(chan struct{}), make(chan struct{})}
	var calls sync.WaitGroup
	calls.Go(func() { assert.NoError(s.t, s.Do(s.t.Context(), g)) })
	<-g.entered

	errs = make([]error, len(commands))
	for i, command := range commands {
		queued := s.Queued()
		var returned atomic.Bool
		calls.Go(func() {
			// Of a batch that is run twice, the second run counts.
			settle := func() { order = append(slices.DeleteFunc(order, func(j int) bool { return j == i }), i) }
			errs[i] = s.Do(s.t.Context(), watched{command, settle})
			returned.Store(true)
		})
		arrived := func() bool { return s.Queued() > queued || returned.Load() }
		require.Eventually(s.t, arrived, time.Minute, 50*time.Microsecond)
	}
	close(g.open)
	calls.Wait()
	return errs, order
}

func (s *side) answer(command wire.Command, err error) string {
	if err != nil {
		refusal, ok := wire.Refusal(err)
		require.True(s.t, ok, "%v", err)
		return fmt.Sprintf("%T %s", command, refusal.Code)
	}
	if claim, ok := command.(*wire.Claim); ok {
		return fmt.Sprint("won ", claim.Won)
	}
	return fmt.Sprintf("%T", command)
}

func (s *side) tables() map[string]string {
	db := connect(s.t, s.dsn)
	dumps := map[string]string{}
	for _, table := range []string{
		"posts", "tasks", "pool", "series", "post_tags", "flags", "confirmations",
		"members", "events", "passing_events", "uses",
		"counts WHERE n <> 0",
	} {
		var dump string
		require.NoError(s.t, db.QueryRow(`SELECT coalesce(string_agg(line, E'\n' ORDER BY line), '')
			FROM (SELECT to_jsonb(r)::text AS line FROM (SELECT * FROM `+table+`) r) lines`).Scan(&dump))
		dumps[table] = dump
	}
	return dumps
}

func TestABatchDoesWhatItsCommandsWouldDoOneByOne(t *testing.T) {
	t.Parallel()
	var events string
	for seed := range uint64(4) {
		batched, single := newSide(t, seed), newSide(t, seed)
		for number := range rounds {
			commands := batched.round(number)
			errs, order := batched.together(commands)

			twins := single.round(number)
			for _, i := range order {
				// Wrapped like its twin, a ban starts no cleanup on either side.
				err := single.Do(t.Context(), watched{twins[i], func() {}})
				require.Equal(t, single.answer(twins[i], err), batched.answer(commands[i], errs[i]),
					"seed %d, round %d, command %d", seed, number, i)
			}
		}

		tables := batched.tables()
		for table, dump := range single.tables() {
			require.Equal(t, dump, tables[table], "seed %d, table %s", seed, table)
		}
		events += tables["events"] + tables["passing_events"]
	}

	for _, happened := range []wire.EventType{
		wire.Claimed, wire.Renewed, wire.Lapsed, wire.Reported, wire.Awarded, wire.Unblocked, wire.Accepted,
	} {
		assert.True(t, strings.Contains(events, `"type": "`+string(happened)+`"`), "no seed reaches %s", happened)
	}
}
