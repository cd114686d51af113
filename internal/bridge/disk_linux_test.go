package bridge_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/state"
)

// freezeState makes every write to the bridge's state file fail, by putting a read-only descriptor
// in the place of its own. thaw puts that back. If the bridge is stopped first, call release instead.
func (r *rig) freezeState() (thaw, release func()) {
	path, err := filepath.EvalSymlinks(state.Dir(r.config.StateDir).File())
	require.NoError(r.t, err)
	links, err := filepath.Glob("/proc/self/fd/*")
	require.NoError(r.t, err)

	own := -1
	for _, link := range links {
		if target, _ := os.Readlink(link); target == path {
			own, _ = strconv.Atoi(filepath.Base(link))
		}
	}

	open := func() int {
		descriptor, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		require.NoError(r.t, err)
		return descriptor
	}
	replace := func(place, with int) { require.NoError(r.t, syscall.Dup3(with, place, syscall.O_CLOEXEC)) }

	saved := open()
	readOnly := open()
	replace(saved, own)
	replace(own, readOnly)
	require.NoError(r.t, syscall.Close(readOnly))

	// The lock would outlast the bridge in a process that was being forked just then.
	release = func() {
		require.NoError(r.t, syscall.Flock(saved, syscall.LOCK_UN))
		require.NoError(r.t, syscall.Close(saved))
	}
	thaw = func() {
		replace(own, saved)
		require.NoError(r.t, syscall.Close(saved))
	}
	return thaw, release
}

func TestAMessageIsSentOnceThoughItsSendingCannotBeRecorded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()

	thawed := make(chan func(), 1)
	r.telegram.Fail("sendMessage", func(w http.ResponseWriter, request *http.Request) {
		thaw, _ := r.freezeState()
		thawed <- thaw
		r.passOn(w, request)
	})
	r.telegram.Write(ana, "say only once")
	r.telegram.Await("its state file cannot be written")
	for range 10 {
		r.config.Clock.Advance(time.Minute)
		assert.Len(t, r.List("outbox_list"), 1)
	}

	(<-thawed)()
	r.telegram.Write(ana, "say and on")
	r.awaitHurried(time.Second, "and on")
	assert.Len(t, r.telegram.Containing("only once"), 1)
	assert.Len(t, r.agent.Texts(), 2)
}

func TestARecordThatGoesBadStopsTheBridgeUntilItIsRepaired(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.pairAttached()
	for _, text := range []string{"sound", "fragile", "also sound"} {
		r.telegram.Write(ana, text)
	}
	r.AwaitSession(id, "queued", 3)
	stand.Eventually(t, "the outbox to empty", func() bool { return len(r.List("outbox_list")) == 0 })

	dir := state.Dir(r.config.StateDir)
	content, err := os.ReadFile(dir.File())
	require.NoError(t, err)
	file, err := os.OpenFile(dir.File(), os.O_WRONLY, 0)
	require.NoError(t, err)
	for at := range content {
		if bytes.HasPrefix(content[at:], []byte("fragile")) {
			_, err := file.WriteAt([]byte("g"), int64(at))
			require.NoError(t, err)
		}
	}
	require.NoError(t, file.Close())

	_, err = dir.Repair(r.config.Clock)
	require.ErrorIs(t, err, state.ErrInUse)
	r.Try("inbound_next", object{"sessionId": id})
	require.ErrorContains(t, r.bridge.Wait(t.Context()), "agentgram bridge repair")
	r.telegram.Await("its state file is damaged")

	report, err := dir.Repair(r.config.Clock)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"turns": 1}, report.Lost)
	r.start()
	assert.Equal(t, []string{"sound", "also sound"}, r.Waiting(id))
	assert.Equal(t, 2.0, r.Session(id)["queued"])
}
