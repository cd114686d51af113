package bridge_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	stand "agentgram/internal/bridge/bridgetest"
)

func TestTheOutboxOutlastsAnOutageAndARestartAndSendsNoPartTwice(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pair()
	outage := slices.Repeat([]http.HandlerFunc{stand.Answer(502, "Bad Gateway")}, 1000)
	r.telegram.Fail("sendMessage", append([]http.HandlerFunc{nil}, outage...)...)
	long := strings.Repeat("a", 4096) + "tail"
	r.telegram.Write(ana, "say "+long)
	r.telegram.Write(ana, "say second")
	stand.Eventually(t, "two letters to wait", func() bool {
		letters := r.List("outbox_list")
		return len(letters) == 2 && letters[0]["attempts"].(float64) > 1
	})
	r.restart()
	r.telegram.Fail("sendMessage")
	r.telegram.Await("second")
	assert.Equal(t, long+"second", joined(r.telegram.Sent()[1:]))
}

func TestTheOutboxKeepsToTheProvidersPace(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.Pace = 0.1 })
	r.telegram.Limit(50 * time.Millisecond)
	r.pair()
	r.telegram.Write(ana, "say "+strings.Repeat("a", 7*4096)+"end")
	r.telegram.Await("end")
	assert.Equal(t, len(r.telegram.Sent()), r.telegram.Calls("sendMessage"), "no request was refused as too fast")
}

func TestAMessageThatCanNeverBeSentIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.SendAttempts = 2 })
	id := r.pair()
	down := stand.Answer(502, "Bad Gateway")
	r.telegram.Fail("sendMessage", stand.TelegramError(403, "Forbidden: bot was blocked by the user", nil), down, down)
	for _, text := range []string{"blocked", "unreachable", "arrives"} {
		r.telegram.Write(ana, "say "+text)
	}
	r.telegram.Await("arrives")
	stand.Eventually(t, "the outbox to empty", func() bool { return len(r.List("outbox_list")) == 2 })
	assert.Subset(t, r.List("outbox_list")[0], object{
		"status": "failed", "text": "blocked", "attempts": 1.0, "sessionId": id,
	})
	assert.Subset(t, r.List("outbox_list")[1], object{"status": "failed", "text": "unreachable", "attempts": 2.0})
}

func TestGenericAnswersGoSignedToTheReplyURL(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	bodies := make(chan string, 2)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		assert.Subset(t, request.Header, stand.Signed("generic", body, time.Now()))
		bodies <- string(body)
		if len(bodies) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	r.Endpoint("generic", object{"auto_reply": true, "reply_url": receiver.URL})
	r.bind(r.startAgent(), "ci", "ana")
	r.Webhook("generic", object{"source": "ci", "from": "ana", "text": "hi"})
	stand.Eventually(t, "a second attempt", func() bool { return len(bodies) == 2 })
	first := <-bodies
	assert.Regexp(t, `^{"id":"[^"]+","alias":"default","source":"ci","contact_ref":"ana","text":"echo: hi"}$`, first)
	assert.Equal(t, first, <-bodies, "a retry has the same id")
}
