package bridge_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
)

// awaitHurried moves the clock until the chat has a message with some text.
func (r *rig) awaitHurried(step time.Duration, text string) stand.Sent {
	r.t.Helper()
	r.passUntil(step, "a message with "+text, func() bool { return len(r.telegram.Containing(text)) > 0 })
	return r.telegram.Await(text)
}

func TestWhatAnAgentWritesOrAsksAfterItsTurnReachesTheChat(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.pair(object{"permissions": "ask"})
	r.telegram.Write(ana, "later tests say 3 tests failed\nlater deploy ask ship it\nsay Started.")
	r.telegram.Await("Started.")
	assert.Subset(t, r.Session(id), object{"busy": false, "background": true})

	r.agent.Release("deploy")
	r.telegram.Press(ana, r.telegram.Await("ship it"), "Allow")
	r.awaitHurried(time.Second, "allowed ship it")

	r.agent.Release("tests")
	r.awaitHurried(time.Second, "3 tests failed")
	assert.Len(t, r.telegram.Containing("3 tests failed"), 1)
}

func TestWorkInTheBackgroundKeepsItsProcessAndItsLossIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.pair()
	r.telegram.Write(ana, "later never say done\nsay Started.")
	r.telegram.Await("Started.")

	for range 5 {
		r.config.Clock.Advance(r.config.Limits.Idle)
		assert.Equal(t, true, r.Session(id)["alive"])
	}
	r.restart()
	r.telegram.Await("running in the background")
}

func TestALateRequestIsNotTrustedIfAnyTurnOfTheProcessWasNot(t *testing.T) {
	t.Parallel()
	r := newRig(t, withAgent("", stand.Rule{Match: "(?s)UNTRUSTED", Do: "later go ask rm -rf\nsay Started."}))
	id := r.pair(object{"permissions": "allow"})
	r.telegram.Write(ana, "clean up", object{"forward_origin": object{"type": "hidden_user"}})
	r.telegram.Await("Started.")
	r.prompt(id, "a trusted turn")

	r.agent.Release("go")
	assert.NotEmpty(t, r.telegram.Await("rm -rf").Buttons)
}

func TestASilentTurnIsReportedAndGivesUpItsPlace(t *testing.T) {
	t.Parallel()
	const silence = 1000 * time.Hour
	r := newRig(t, func(r *rig) {
		r.config.Limits.Processes = 1
		r.config.Limits.Silence = silence
	})
	other := r.startAgent()
	id := r.pair()
	hang := func(name string) {
		r.telegram.Write(ana, "say Half of "+name+"\nsend Stuck on "+name+"\nwait never")
		r.telegram.Await("Stuck on " + name)
	}

	hang("one")
	r.config.Clock.Advance(silence)
	r.awaitHurried(silence/2000, "has been silent")
	r.Call("agent_prompt", object{"sessionId": other, "text": "my turn"})
	r.awaitHurried(time.Minute, "another conversation needed its place")
	r.agent.Await("my turn")
	r.telegram.Await("Half of one")

	hang("two")
	r.awaitHurried(silence, "so it was stopped")
	assert.Len(t, r.Session(id)["set_aside"], 2)
}

func TestEveryEndOfATurnIsSaidInAPlainSentence(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()

	r.telegram.Write(ana, "end end_turn")
	r.telegram.Await("finished without writing an answer")
	r.telegram.Write(ana, "send Sent by tool.\nend end_turn")
	r.telegram.Write(ana, "say Chapter one\nend max_tokens")
	r.telegram.Await("limit of length")

	const refusal = `API Error: 400 {"type":"error","error":{"message":"Your credit balance is too low."}}`
	r.telegram.Write(ana, "say So far, so good.\nsay "+refusal+"\nerror -32603 Internal error: "+refusal)
	failure := r.telegram.Await("set aside").Text
	assert.Contains(t, failure, "the model's service refused: Your credit balance is too low.")
	assert.Empty(t, r.telegram.Containing("{"))
	assert.Len(t, r.telegram.Containing("So far, so good."), 1)
	assert.Len(t, r.telegram.Containing("without writing"), 1, "a turn that used a tool has answered")
	assert.Len(t, r.agent.Texts(), 4, "a refusal is not tried again")
}

func TestAMovedFolderIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	folder := r.Session(r.pair())["cwd"].(string)
	require.NoError(t, os.Remove(folder))

	r.telegram.Write(ana, "hello")
	assert.Contains(t, r.telegram.Await("set aside").Text, folder+" has been moved or deleted")
}

func TestTheOwnerIsNotHeldToTheHourlyLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.SpawnsPerHour = 1 })
	r.pair()
	for range 3 {
		r.telegram.Write(ana, "/new")
	}
	r.telegram.Write(ana, "at once")
	r.telegram.Await("echo: at once")
}
