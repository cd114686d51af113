package bridge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	stand "agentgram/internal/bridge/bridgetest"
)

// withProgress also keeps the hurried clock from making a turn look silent.
func withProgress(r *rig) {
	r.config.Limits.Progress = 10 * time.Second
	r.config.Limits.Silence = 1000 * time.Hour
}

func TestALongTurnHasOneMessageThatIsEditedInPlace(t *testing.T) {
	t.Parallel()
	r := newRig(t, withProgress)
	r.pair(object{"cwd": folder(t, "shop"), "permissions": "allow"})
	r.telegram.Write(ana, tool("Build", object{})+"wait build\n"+tool("Test", object{})+"wait test")
	r.agent.Await("wait build")
	shows := func(text string) {
		r.passUntil(time.Second, text, func() bool { return len(r.telegram.Containing(text)) > 0 })
	}

	shows("\nBuild")
	message := r.telegram.Await("shop: Working for")
	r.agent.Release("build")
	shows("\nTest")
	assert.Equal(t, message.ID, r.telegram.Await("\nTest").ID)

	r.restart()
	assert.Equal(t, message.ID, r.telegram.Await("shop: Interrupted").ID)
	shows("Working for")
	r.agent.Release("test")
	r.telegram.Await("shop: Worked for")
	assert.Empty(t, r.telegram.Containing("Working for"))
}

func TestAPasteThatTheAppSplitIsOneTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.Paste = time.Hour })
	r.pair()
	full := strings.Repeat("a", 4096)
	long := strings.Repeat("b", 3000)

	r.telegram.Write(ana, full)
	r.telegram.Write(ana, long)
	r.telegram.Drained()
	r.restart()
	r.telegram.Write(ana, "/etc/hosts is the end")
	r.telegram.Write(ana, "a message of its own")
	r.telegram.Write(ana, long+" alone")
	r.telegram.Await("echo: a message of its own")
	r.telegram.Drained()
	r.passUntil(time.Hour, "the last one", func() bool { return len(r.agent.Texts()) == 3 })

	want := []string{full + long + "\n/etc/hosts is the end", "a message of its own", long + " alone"}
	assert.Equal(t, want, r.agent.Texts())

	r.telegram.Write(ana, long+" stopped")
	r.telegram.Write(ana, "/stop")
	stand.Eventually(t, "the paste to be stopped", func() bool { return len(r.telegram.Containing("Stopped.")) == 1 })
}
