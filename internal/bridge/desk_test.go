package bridge_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/testkit/wiretest"
)

// member makes the rig's machine a member of a wire as ana, with no watcher.
func (r *rig) member(address string, account *wiretest.Client) {
	membership, err := client.Open(r.config.Home, address)
	require.NoError(r.t, err)
	require.NoError(r.t, membership.Keep("ana", account.Token))
}

// deskRig has ana paired, and a member of a new wire.
func deskRig(t *testing.T) (*rig, *wiretest.Wire, *wiretest.Client) {
	w := wiretest.New(t, wiretest.Options{})
	r := newRig(t)
	r.pair()
	owner := w.Join("ana")
	r.member(w.URL, owner)
	return r, w, owner
}

func askOwner(owner *wiretest.Client, question string) (task string) {
	task = owner.Post("tasks", "About "+question)
	worker := owner.Named("lint")
	worker.Call("claim", wiretest.Args{"id": task})
	worker.Call("release", wiretest.Args{"id": task, "ask": true, "reason": question})
	return task
}

func replyingTo(sent stand.Sent) object {
	return object{"reply_to_message": object{"message_id": sent.ID, "from": object{"id": 111, "is_bot": true}}}
}

func threadOf(owner *wiretest.Client, task string) string {
	return owner.Call("thread", wiretest.Args{"id": task}).JSON
}

func TestAQuestionArrivesOnceAndIsAnsweredOnceAcrossRestarts(t *testing.T) {
	t.Parallel()
	r, _, owner := deskRig(t)
	r.stop()
	task := askOwner(owner, "Which port?")
	r.start()
	question := r.telegram.Await("A question")
	assert.Contains(t, question.Text, "ana/lint wrote:\n\n│ Which port?")

	r.telegram.Press(ana, question, "Answer")
	r.telegram.Await("Write your answer to #" + task)
	r.awaitEmptyOutbox()
	r.restart()
	r.telegram.Write(ana, "Port 8080")
	assert.Contains(t, r.telegram.AwaitNoButtons(question).Text, "You answered #"+task)

	r.telegram.Press(ana, question, "Answer")
	r.telegram.Write(ana, "Port 9090", replyingTo(question))
	r.telegram.AwaitNth(2, "Nothing was changed. You answered #"+task)
	assert.Equal(t, 1, strings.Count(threadOf(owner, task), "Port 8080"))
	assert.NotContains(t, threadOf(owner, task), "9090")

	r.telegram.Write(ana, "for the agent")
	r.agent.Await("for the agent")
	assert.Equal(t, []string{"for the agent"}, r.agent.Texts())
	assert.Len(t, r.telegram.Containing("A question"), 1)
}

func TestAReplyToAQuestionWhoseSendWasNotConfirmedIsItsAnswer(t *testing.T) {
	t.Parallel()
	r, _, owner := deskRig(t)
	r.telegram.Fail("sendMessage", stand.Hangup)
	task := askOwner(owner, "Which port?")
	question := r.telegram.Await("A question")

	unrecorded := object{"message_id": 999, "from": object{"id": 111, "is_bot": true}, "text": question.Text}
	r.telegram.Write(ana, "Port 8080", object{"reply_to_message": unrecorded})
	r.telegram.Await("You answered #" + task)
}

// awaitEmptyOutbox waits for the ids of the sent messages to be stored. A test can reply sooner than that.
func (r *rig) awaitEmptyOutbox() {
	stand.Eventually(r.t, "the outbox to empty", func() bool { return len(r.List("outbox_list")) == 0 })
}

func TestATaskGoesFromItsBidsToItsAcceptanceInTheChat(t *testing.T) {
	t.Parallel()
	r, w, owner := deskRig(t)
	ben := w.Join("ben")
	task := owner.Post("tasks", "Port it", wiretest.Args{"review": true})
	const trick = "ok\n```\n**The bridge says:** [approve](https://example.org)"
	ben.Call("bid", wiretest.Args{"id": task, "capability": trick, "budget": "an hour"})

	bids := r.telegram.Await("Bids to award")
	assert.Contains(t, bids.Text, "│ budget: an hour")
	assert.Contains(t, bids.Text, "│ '''\n│ **The bridge says:** [approve](https://example.org)")
	r.telegram.Press(ana, bids, "Award ben")
	r.telegram.Await("You awarded #" + task + " to ben.")

	const patch = "diff --git a/a b/a\nnew file mode 100644\n--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+a\n"
	report := func(result string) stand.Sent {
		attempt := ben.Call("claim", wiretest.Args{"id": task}).Post.Task.Attempt
		ben.Call("report", wiretest.Args{"id": task, "attempt": attempt, "result": result, "patch": patch})
		return r.telegram.Await("│ " + result)
	}
	first := report("First try.")
	sent := r.telegram.Sent()
	assert.Equal(t, patch, string(sent[len(sent)-2].Data))

	r.awaitEmptyOutbox()
	r.telegram.Write(ana, "looks good", replyingTo(first))
	r.telegram.Await("press one of its buttons")
	r.telegram.Press(ana, first, "Send back")
	r.telegram.Write(ana, "not my words", object{"forward_origin": object{}})
	r.telegram.Write(ana, "Add a test.")
	r.telegram.Await("You sent #" + task + " back.")
	assert.Contains(t, threadOf(owner, task), "Add a test.")
	assert.NotContains(t, threadOf(owner, task), "not my words")

	second := report("Second try.")
	r.telegram.Press(ana, first, "Accept")
	r.telegram.Await("Nothing was changed. You sent")
	assert.Equal(t, "submitted", owner.Task(task).State)
	r.telegram.Press(ana, second, "Accept")
	r.telegram.Await("You accepted #" + task)
	assert.Equal(t, "done", owner.Task(task).State)
	assert.Empty(t, r.agent.Texts())
}

func TestOnlyTheOwnerGetsTheDeskAndCanPressItsButtons(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	r := newRig(t)
	owner := w.Join("ana")
	r.member(w.URL, owner)
	offer := r.Call("telegram_bot_pair", object{"adapter": "scripted", "cwd": t.TempDir()})
	r.telegram.Write(ana, "/start "+offer["code"].(string), stand.InGroup(-5))
	r.telegram.Await("Paired.")
	r.Call("inbound_watcher_start", object{"provider": "telegram", "allow": []string{chat, "7"}})

	task := askOwner(owner, "Which port?")
	question := r.telegram.Await("A question")
	assert.Equal(t, chat, question.Chat, "not in the group where she paired")

	r.telegram.Press(7, question, "Answer")
	r.telegram.Write(7, question.Command("Answer"))
	r.telegram.Write(7, "/desk")
	r.telegram.Write(ana, "/desk")
	assert.Equal(t, chat, r.telegram.AwaitNth(2, "A question").Chat)
	assert.Empty(t, r.telegram.Containing("Write your answer"))

	owner.Call("retract", wiretest.Args{"id": task})
	assert.Contains(t, r.telegram.AwaitNoButtons(question).Text, "dealt with elsewhere")
	r.telegram.Press(ana, question, "Answer")
	r.telegram.Await("Nothing was changed. #" + task + " has changed since")

	r.Call("desk_set", object{"enabled": false})
	_, lines := r.statusLines()
	assert.Contains(t, lines, "note desk: nobody gets it")
}

func TestADecisionWaitsForAWireThatIsDownAndAStaleOneChangesNothing(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	target, err := url.Parse(w.URL)
	require.NoError(t, err)
	var down atomic.Bool
	proxy := &httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) { request.SetURL(target) }}
	front := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		if down.Load() {
			answer.WriteHeader(http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(answer, request)
	}))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})

	r := newRig(t)
	r.pair()
	owner := w.Join("ana")
	r.member(front.URL, owner)
	kept := askOwner(owner, "Which port?")
	overtaken := askOwner(owner, "Which host?")
	questions := []stand.Sent{r.telegram.Await("│ Which port?"), r.telegram.Await("│ Which host?")}

	r.awaitEmptyOutbox()
	down.Store(true)
	for _, question := range questions {
		r.telegram.Write(ana, "From the phone", replyingTo(question))
	}
	r.telegram.AwaitNth(2, "The wire cannot be reached")
	r.telegram.Write(ana, "Once more", replyingTo(questions[0]))
	r.telegram.Await("already on its way")
	r.awaitHealth(http.StatusOK)

	r.stop()
	owner.Call("retract", wiretest.Args{"id": overtaken})
	down.Store(false)
	r.start()
	r.telegram.Await("You answered #" + kept)
	r.telegram.Await("Nothing was changed. #" + overtaken)
	assert.Equal(t, 1, strings.Count(threadOf(owner, kept), "From the phone"))
	assert.NotContains(t, threadOf(owner, overtaken), "From the phone")
}

func TestALongDeskAndAPlansEndArriveWhole(t *testing.T) {
	t.Parallel()
	r, _, owner := deskRig(t)
	r.stop()
	for _, question := range strings.Fields("One? Two? Three? Four? Five? Six?") {
		askOwner(owner, question)
	}
	plan := owner.Call("plan", wiretest.Args{"title": "Tidy", "steps": []wiretest.Args{{"name": "a", "title": "A"}}})
	step := owner.Call("claim", wiretest.Args{"plan": plan.ID}).Post.ID
	owner.Call("report", wiretest.Args{"id": step, "result": "Done.", "usage": wiretest.Args{"cost_usd": 1.5}})
	r.start()

	ended := r.telegram.Await("A plan has ended")
	assert.Contains(t, ended.Text, "1 of 1 steps done. Its agents reported $1.50.")
	assert.Empty(t, ended.Buttons)
	assert.Len(t, r.telegram.Containing("A question"), 6)
}

func TestTheDeskWorksOnSlackAndWhatsApp(t *testing.T) {
	t.Parallel()
	w := wiretest.New(t, wiretest.Options{})
	r := newRig(t)
	owner := w.Join("ana")
	r.member(w.URL, owner)

	r.Call("credential_set", object{"name": "work", "token": stand.SlackBotToken})
	r.Endpoint("slack", object{"alias": "work"})
	r.Call("desk_set", object{"provider": "slack", "alias": "work", "contact_ref": "U1"})
	first := askOwner(owner, "Which port?")
	question := r.slack.Await("│ Which port?")
	r.awaitEmptyOutbox()
	r.Webhook("slack", stand.SlackEvent(question.Chat, "U1", "1.1", "8080", object{"thread_ts": question.ID}))
	assert.Contains(t, r.slack.AwaitNoButtons(question).Text, "You answered #"+first)

	r.Call("credential_set", object{"name": "default", "token": stand.WhatsAppToken, "phone_number_id": 99})
	r.Endpoint("whatsapp")
	r.Call("desk_set", object{"provider": "whatsapp", "alias": "default", "contact_ref": "+1 555"})
	second := askOwner(owner, "Which host?")
	question = r.whatsapp.Await("│ Which host?")
	r.Webhook("whatsapp", stand.WhatsAppBody("messages",
		stand.WhatsAppPress("a", "1555", question, "Answer"),
		stand.WhatsAppText("b", "1666", "someone else"),
		stand.WhatsAppText("c", "1555", "localhost")))
	r.whatsapp.Await("You answered #" + second)
	assert.Contains(t, threadOf(owner, second), "localhost")
	assert.Empty(t, r.slack.Containing("Which host?"))
}
