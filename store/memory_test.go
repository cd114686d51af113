package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
	"agentgram/store"
)

// unaware opens another instance, which follows no log. So only its own commits can tell it what others wrote.
func unaware(t *testing.T, w *wiretest.Wire) *store.Store {
	s, err := store.Open(t.Context(), store.Config{DSN: w.DSN, Policy: w.Store.Policy(), Clock: w.Store.Now})
	require.NoError(t, err)
	t.Cleanup(s.Close)
	s.StopChores()
	return s
}

func statementsOf(t *testing.T, s *store.Store, command wire.Command) int64 {
	before := s.Stats().WriteStatements
	require.NoError(t, s.Do(t.Context(), command))
	return s.Stats().WriteStatements - before
}

func TestAPostTakesOneStatementOnceNoOtherInstanceWrites(t *testing.T) {
	w, members := settled(t, "", 1)
	w.Store.StopChores()
	s := unaware(t, w)
	posts := 0
	post := func(s *store.Store) int64 {
		posts++
		return statementsOf(t, s, dispatch(members[0], fmt.Sprint("Post ", posts)))
	}

	underLock := post(s)
	assert.EqualValues(t, 1, post(s))

	post(w.Store)
	assert.Equal(t, 1+underLock, post(s), "one try in vain")
	post(w.Store)
	assert.Equal(t, underLock, post(s), "and no second")

	for range store.WaryBatches {
		post(s)
	}
	assert.EqualValues(t, 1, post(s))
	assert.Equal(t, posts, w.Another().Anonymous().Call("spaces", nil).Spaces[0].Posts)
}

func TestARememberedTokenEndsAtOnce(t *testing.T) {
	w, _ := settled(t, "", 0)
	ana := w.Join("ana")
	agent := credential(t, ana.AddAgent("lint"))
	s := unaware(t, w)
	require.NoError(t, s.Do(t.Context(), dispatch(agent, "Before")))

	ana.Call("agent_remove", args{"name": "lint"})
	refusal, _ := wire.Refusal(s.Do(t.Context(), dispatch(agent, "After")))
	require.NotNil(t, refusal)
	assert.Equal(t, wire.Unauthenticated, refusal.Code)
}

func TestARefusalIsNeverOutOfDate(t *testing.T) {
	w, _ := settled(t, "holds=1", 0)
	ana := w.Join("ana")
	first := ana.Post("tasks", "First")
	second := ana.Post("tasks", "Second")
	s := unaware(t, w)
	require.NoError(t, s.Do(t.Context(), &wire.Claim{By: credential(t, ana), ID: postID(t, first)}))

	ana.Call("release", args{"id": first})
	assert.NoError(t, s.Do(t.Context(), &wire.Claim{By: credential(t, ana), ID: postID(t, second)}))
}

func TestWhatIsGuessedIsChecked(t *testing.T) {
	w, members := settled(t, "posts=2", 1)
	w.Store.StopChores()

	// Each case starts from a memory of its own, since a wrong guess sends the next batches to the lock.
	s := unaware(t, w)
	require.NoError(t, s.Do(t.Context(), dispatch(members[0], "One")))
	repeat := dispatch(members[0], "One")
	require.NoError(t, s.Do(t.Context(), repeat))
	assert.Equal(t, wire.Receipt{ID: 1, Duplicate: true}, repeat.Receipt)

	s = unaware(t, w)
	require.NoError(t, s.Do(t.Context(), dispatch(members[0], "Two")))
	assert.ErrorContains(t, s.Do(t.Context(), dispatch(members[0], "Three")), "2 posts an hour")

	w.Jump(time.Hour)
	s = unaware(t, w)
	require.NoError(t, s.Do(t.Context(), dispatch(members[0], "Three")))
	assert.EqualValues(t, 1, statementsOf(t, s, dispatch(members[0], "Four")))
}

func TestAWriteOnABrokenConnectionRunsAgainOnlyIfItCannotHaveCommitted(t *testing.T) {
	w, members := settled(t, "", 1)
	w.Stop()
	s := unaware(t, w)
	db := connect(t, w.DSN)
	db.SetMaxOpenConns(1)
	disconnect := func() {
		_, err := db.Exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
			WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'`)
		require.NoError(t, err)
	}
	require.NoError(t, s.Do(t.Context(), dispatch(members[0], "One")))

	disconnect()
	second := dispatch(members[0], "Two")
	require.NoError(t, s.Do(t.Context(), second))
	assert.Equal(t, wire.Receipt{ID: 2}, second.Receipt)

	// To the writer, a new stamp may be that of its own statement.
	disconnect()
	_, err := db.Exec(`UPDATE log_head SET stamp = 1`)
	require.NoError(t, err)
	err = s.Do(t.Context(), dispatch(members[0], "Three"))
	_, refused := wire.Refusal(err)
	require.Error(t, err)
	assert.False(t, refused)
	assert.NoError(t, s.Do(t.Context(), dispatch(members[0], "Three")))
}
