//go:build e2e

package bridge_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/state"
)

func TestThousandsOfChunksAtOnceArriveAndAreReplayed(t *testing.T) {
	t.Parallel()
	r := newRig(t, withAgent(stand.ReplaysMuch))
	id := r.startAgent()
	assert.Equal(t, strings.Repeat(".", 3000), r.prompt(id, "flood 3000"))

	r.killAgent(id)
	assert.Equal(t, "[flood 3000]", r.prompt(id, "history"))
	assert.Len(t, r.agent.Journal("new"), 1)
}

func TestTheCursorMovesHoweverManyContactsWait(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.SpawnsPerHour = 1 })
	server := r.agentpush()
	const contacts = 781
	for i := range contacts {
		server.Receive(stand.Event(fmt.Sprint("contact", i), i+1, "hello"))
	}
	r.watch(object{"auto_reply": true})

	// A week's worth wait for their hour, and the others are told.
	const taken = 7*24 + 1
	server.AwaitNth(contacts-taken, "yours was not taken")
	assert.Equal(t, float64(taken), r.List("inbound_watcher_list")[0]["spawned"])

	r.watch()
	stand.Eventually(t, "a poll past them all", func() bool {
		since := server.Since()
		return since[len(since)-1] != nil && *since[len(since)-1] >= contacts
	})
}

func TestAHungRequestHoldsUpAChatOnlyBriefly(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()
	r.telegram.Fail("sendMessage", func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		<-request.Context().Done()
	})
	r.telegram.Write(ana, "hello")
	r.telegram.Await("echo: hello")
}

func TestThousandsOfSessionsMakeASmallList(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.edit(func(tx *state.Tx) {
		for i := range 3000 {
			id := fmt.Sprint("old", i)
			state.Sessions.Put(tx, state.KeyOf(id), state.Session{ID: id, CreatedTs: int64(i)})
		}
	})

	page := r.List("agent_list")
	assert.Len(t, page, 100)
	assert.Subset(t, page[0], object{"sessionId": "old2900", "older": 2900.0})
	assert.Equal(t, object{"deleted": 3000.0}, r.Call("agent_delete", object{"unused_days": 30}))
}
