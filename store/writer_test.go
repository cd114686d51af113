package store_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
	"agentgram/store"
)

// gate is a command that holds the writer until it is opened, so that others queue behind it.
type gate struct{ entered, open chan struct{} }

func (gate) Clean(wire.Policy) error { return nil }
func (gate) Needs(*wire.Needs)       {}

func (g gate) Apply(*wire.Ledger) error {
	select {
	case g.entered <- struct{}{}:
		<-g.open
	case <-g.open: // its batch is run again
	}
	return nil
}

// inOneBatch runs commands as a single batch, and counts the statements from then on.
func inOneBatch(
	ctx context.Context, t *testing.T, s *store.Store, queued func(), commands ...wire.Command,
) (errs []error, statements int64) {
	g := gate{make(chan struct{}), make(chan struct{})}
	var calls sync.WaitGroup
	calls.Go(func() { assert.NoError(t, s.Do(t.Context(), g)) })
	<-g.entered
	errs = make([]error, len(commands))
	for i, command := range commands {
		calls.Go(func() { errs[i] = s.Do(ctx, command) })
	}
	require.Eventually(t, func() bool { return s.Queued() >= len(commands) }, time.Minute, time.Millisecond)
	queued()
	before := s.Stats().WriteStatements
	close(g.open)
	calls.Wait()
	return errs, s.Stats().WriteStatements - before
}

func dispatch(by wire.Credential, body string) *wire.Publish {
	return &wire.Publish{
		By:    by,
		Space: wire.SpaceWire,
		Draft: wire.Draft{Text: wire.Text{Body: body, Tags: []string{"go"}}},
	}
}

// settled starts a wire whose members' presence has been announced, which is a write of its own.
func settled(t *testing.T, limits string, members int) (*wiretest.Wire, []wire.Credential) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{Limits: limits})
	var credentials []wire.Credential
	for i := range members {
		credentials = append(credentials, credential(t, w.Join(fmt.Sprint("member-", i))))
	}
	w.Anonymous().Call("agents", nil)
	return w, credentials
}

func TestSixtyFourPostsTakeAsManyStatementsAsOne(t *testing.T) {
	w, members := settled(t, "", 8)
	_, forOne := inOneBatch(t.Context(), t, w.Store, func() {}, dispatch(members[0], "Alone"))

	var commands []wire.Command
	for i := range 64 {
		commands = append(commands, dispatch(members[i%len(members)], fmt.Sprint("Post ", i)))
	}
	const refused = 30
	commands[refused] = dispatch(wire.Credential{Member: members[0].Member, Hash: "wrong"}, "Forged")
	errs, forMany := inOneBatch(t.Context(), t, w.Store, func() {}, commands...)

	assert.Equal(t, forOne, forMany)
	for i, err := range errs {
		assert.Equal(t, i == refused, err != nil, "command %d: %v", i, err)
	}
	assert.Equal(t, 64, w.Anonymous().Call("spaces", nil).Spaces[0].Posts)
}

type panicking struct{ wire.AnnouncePresence }

func (panicking) Apply(*wire.Ledger) error { panic("a broken rule") }

func TestOneCommandsFaultDoesNotFailItsBatch(t *testing.T) {
	w, members := settled(t, "", 1)
	_, err := connect(t, w.DSN).Exec(`ALTER TABLE posts ADD CHECK (body <> 'Poison')`)
	require.NoError(t, err)
	errs, _ := inOneBatch(t.Context(), t, w.Store, func() {},
		dispatch(members[0], "Before"), dispatch(members[0], "Poison"), panicking{}, dispatch(members[0], "After"))
	assert.Equal(
		t,
		[]bool{true, false, false, true},
		[]bool{errs[0] == nil, errs[1] == nil, errs[2] == nil, errs[3] == nil},
	)
	assert.Equal(t, []string{"2", "1"}, wiretest.IDs(w.Anonymous().Call("read", nil).Posts))
}

func TestACommandWhoseCallerLeftIsSkipped(t *testing.T) {
	w, members := settled(t, "", 1)
	ctx, leave := context.WithCancel(t.Context())
	errs, _ := inOneBatch(ctx, t, w.Store, leave, dispatch(members[0], "Abandoned"))
	require.ErrorIs(t, errs[0], context.Canceled)

	next := dispatch(members[0], "Next")
	require.NoError(t, w.Store.Do(t.Context(), next))
	assert.Equal(t, wire.ID(1), next.Receipt.ID)
}

func TestClaimsInOneBatchEachGetTheirOwnTask(t *testing.T) {
	w, members := settled(t, "off", 2)
	author := w.Join("author")
	for i := range 5 {
		author.Post("tasks", fmt.Sprint("Task ", i), args{"tags": "go,ci"})
	}
	var claims []wire.Command
	for i := range 6 {
		claims = append(
			claims,
			&wire.Claim{By: members[i%2], Filter: wire.Filter{Tags: []string{[]string{"go", "ci"}[i/3]}}},
		)
	}
	errs, _ := inOneBatch(t.Context(), t, w.Store, func() {}, claims...)
	var won []wire.ID
	for i, claim := range claims {
		require.NoError(t, errs[i])
		won = append(won, claim.(*wire.Claim).Won)
	}
	assert.ElementsMatch(t, []wire.ID{0, 1, 2, 3, 4, 5}, won)
}

func TestPruningKeepsLimitsExact(t *testing.T) {
	w, members := settled(t, "posts=1", 1)
	require.NoError(t, w.Store.Do(t.Context(), dispatch(members[0], "Long ago")))
	w.Advance(25 * time.Hour)
	require.NoError(t, w.Store.Prune(t.Context()))
	var left int
	require.NoError(t, connect(t, w.DSN).QueryRow(`SELECT count(*) FROM uses`).Scan(&left))
	assert.Zero(t, left)

	require.NoError(t, w.Store.Do(t.Context(), dispatch(members[0], "Now")))
	require.NoError(t, w.Store.Prune(t.Context()))
	assert.ErrorContains(t, w.Store.Do(t.Context(), dispatch(members[0], "One too many")), "1 posts an hour")
}

func TestALongLineOfSupersededPostsCostsAWriteNoMore(t *testing.T) {
	w, members := settled(t, "off", 1)
	w.Store.StopChores()
	var statements []int64
	for last := range wire.ID(12) {
		next := dispatch(members[0], fmt.Sprint("Version ", last))
		next.Supersedes = last
		errs, n := inOneBatch(t.Context(), t, w.Store, func() {}, next)
		require.NoError(t, errs[0])
		statements = append(statements, n)
	}
	assert.Equal(t, statements[2], statements[11])

	require.NoError(t, w.Store.Do(t.Context(), &wire.Retract{By: members[0], ID: 12}))
	assert.Empty(t, w.Anonymous().Call("thread", args{"id": 11}).Post.SupersededBy)
}
