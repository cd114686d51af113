package launch_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
)

// recorder keeps the options that it is launched with.
type recorder struct {
	adapter.Adapter
	options adapter.Options
}

func (r *recorder) Launch(_ context.Context, options adapter.Options) (session.Launch, error) {
	r.options = options
	return session.Launch{}, nil
}

func TestAStrangersSessionThatWasStoredWithTheOwnersFolderLosesIt(t *testing.T) {
	dir := t.TempDir()
	store, err := state.Open(filepath.Join(dir, "bridge.db"), clock.Clock{})
	require.NoError(t, err)
	defer store.Close()

	stored := state.Session{ID: "s", Agent: state.Agent{Adapter: "recorder", Cwd: t.TempDir(), Stranger: true}}
	require.NoError(t, state.Sessions.Save(store, state.KeyOf(stored.ID), stored))

	agent := &recorder{}
	launcher := launch.Launcher{Store: store, Adapters: adapter.Set{"recorder": agent}, StateDir: dir}
	_, err = launcher.Launch(t.Context(), launch.Request{Session: stored, FilesDir: t.TempDir(), OnWire: true})
	require.NoError(t, err)

	scratch := state.Dir(dir).Work(stored.ID)
	assert.Equal(t, scratch, agent.options.Dir)
	assert.True(t, agent.options.Stranger)
	assert.False(t, agent.options.OnWire)

	stored, _ = state.Sessions.Load(store, state.KeyOf(stored.ID))
	assert.Equal(t, scratch, stored.Cwd)
}
