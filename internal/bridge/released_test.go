package bridge_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// withReleasedState starts from a file that the first release wrote, and was then killed over. It is
// never made again: later versions must carry on from it.
func withReleasedState(r *rig) {
	packed, err := os.Open("testdata/released.db.gz")
	require.NoError(r.t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	require.NoError(r.t, err)
	content, err := io.ReadAll(unpacked)
	require.NoError(r.t, err)

	writeFile(r.t, state.Dir(r.config.StateDir).File(), content)
	r.config.Limits.Memory = 100 * 365 * 24 * time.Hour
	r.telegram.Fail("sendMessage", slices.Repeat([]http.HandlerFunc{stand.Answer(502, "Bad Gateway")}, 100)...)
}

func TestTheStateOfTheFirstReleaseCarriesOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, withReleasedState)
	const paired = "92a7b459-8f2d-4226-9dcb-f6a4af72fe7f"

	// Who wrote a message, the ids that were seen, an endpoint's secret and an attached session's turn.
	r.Endpoint("telegram")
	assert.Equal(t, "open", r.push(ana, "yes", quoting(stand.Sent{ID: "6", Text: "Deploy?"})).SessionID)
	assert.Equal(t, []string{"yes"}, r.Waiting("open"))
	again := object{"source": "ci", "from": "build", "text": "build failed", "id": "b1"}
	assert.Equal(t, "duplicate", r.Webhook("generic", again).Action)
	assert.Equal(t, []string{"build failed"}, r.Waiting("listener"))

	// The answer that waited goes out, and the turn that was cut asks its owner anew.
	r.telegram.Fail("sendMessage")
	request := r.awaitHurried(50*time.Millisecond, "asks for permission")
	assert.Equal(t, "waiting answer", r.telegram.Sent()[0].Text)
	r.push(ana, request.Command("Allow"))
	r.telegram.Await("echo: waiting turn")
	assert.Len(t, r.telegram.Containing("asks for permission"), 1)
	assert.Equal(t, []string{session.RepeatNote + "\nask deploy", "waiting turn"}, r.agent.Texts())
	assert.Len(t, r.agent.Journal("resume"), 1)

	// What had failed or was stopped can still be taken up.
	assert.Equal(t, object{"queued": 1.0}, r.Call("outbox_retry", object{}))
	r.telegram.Await("refused answer")
	assert.Equal(t, []any{object{"text": "wait gate", "error": "stopped"}}, r.Session(paired)["set_aside"])
	assert.Equal(t, []any{chat}, r.List("inbound_watcher_list")[0]["allow"])
}
