package bridge_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/state"
)

// quoting makes a Telegram message a reply to one of the bot's.
func quoting(sent stand.Sent) object {
	bot := object{"id": 123456, "is_bot": true}
	return object{"reply_to_message": object{"message_id": json.Number(sent.ID), "text": sent.Text, "from": bot}}
}

// passOn is a fault that is none: it has Telegram take the request after all.
func (r *rig) passOn(w http.ResponseWriter, request *http.Request) {
	taken, err := http.Post(r.telegram.URL+request.URL.Path, request.Header.Get("Content-Type"), request.Body)
	if err != nil {
		return
	}
	defer taken.Body.Close()

	w.WriteHeader(taken.StatusCode)
	_, _ = io.Copy(w, taken.Body)
}

// answerLost has Telegram take a message, and the bridge never hear so.
func (r *rig) answerLost(w http.ResponseWriter, request *http.Request) {
	r.passOn(httptest.NewRecorder(), request)
	stand.Answer(http.StatusBadGateway, "Bad Gateway")(w, request)
}

func (r *rig) pairAttached() string { return r.pair(object{"attach": true}) }

func TestAReplyToAPartReachesItsWriterThoughTheRestIsSlowOrFails(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram")
	long := func(start string) string { return start + strings.Repeat(" words", 1000) }

	r.telegram.Fail("sendMessage", nil, stand.TelegramError(400, "Bad Request", nil))
	assert.Contains(t, r.Refused("transmit_message", toAna("blog", long("Publish?"))), `"parts_sent":1`)
	assert.Equal(t, "blog", r.push(ana, "yes, publish", quoting(r.telegram.Await("Publish?"))).SessionID)

	replied := make(chan stand.Response, 1)
	r.telegram.Fail("sendMessage", nil, func(w http.ResponseWriter, request *http.Request) {
		replied <- r.push(ana, "yes, deploy", quoting(r.telegram.Await("Deploy?")))
		stand.Answer(502, "Bad Gateway")(w, request)
	})
	r.Refused("transmit_message", toAna("shop", long("Deploy?")))
	assert.Equal(t, "shop", (<-replied).SessionID)

	assert.Equal(t, []string{"yes, publish"}, r.Waiting("blog"))
	assert.Equal(t, []string{"yes, deploy"}, r.Waiting("shop"))
}

func TestAReplyToAMessageWhoseIDWasLostIsNeverGuessed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pairAttached()
	for _, message := range [][2]string{{"shop", "Deploy the **shop**?"}, {"blog", "Go on?"}, {"docs", "Go on?"}} {
		r.telegram.Fail("sendMessage", r.answerLost)
		r.Refused("transmit_message", toAna(message[0], message[1]))
	}

	r.telegram.Write(ana, "yes, deploy", quoting(r.telegram.Await("Deploy the shop?")))
	r.telegram.Write(ana, "no", quoting(r.telegram.Await("Go on?")))
	r.telegram.Await("cannot tell which conversation")
	assert.Equal(t, []string{"yes, deploy"}, r.Waiting("shop"))
	assert.Empty(t, append(r.Waiting("blog"), r.Waiting("docs")...))
}

func TestAMessageToTheOwnerWaitsOutAnOutageOrABadTokenAndCanBeSentAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(r *rig) { r.config.Limits.SendAttempts = 3 })
	id := r.pairAttached()
	send := func(text string) object { return object{"sessionId": id, "text": text} }

	r.telegram.Fail("sendMessage", nil, stand.Answer(502, "Bad Gateway"))
	long := strings.Repeat("a", 4096) + "tail"
	assert.Subset(t, r.Call("message_owner", send(long)), object{"sent": false, "queued": true, "parts_sent": 1.0})
	r.telegram.Await("tail")
	assert.Equal(t, long, joined(r.telegram.Sent()[1:]))

	unauthorized := stand.TelegramError(401, "Unauthorized", nil)
	r.telegram.Fail("sendMessage", slices.Repeat([]http.HandlerFunc{unauthorized}, 5)...)
	r.Call("message_owner", send("first"))
	r.Call("message_owner", send("second"))
	r.telegram.Await("second")
	assert.Equal(t, long+"firstsecond", joined(r.telegram.Sent()[1:]))
	stand.Eventually(t, "the outbox to empty", func() bool { return len(r.List("outbox_list")) == 0 })

	r.telegram.Fail("sendMessage", stand.TelegramError(403, "Forbidden: bot was blocked by the user", nil))
	assert.Contains(t, r.Refused("message_owner", send("blocked")), "bot was blocked")
	failed := r.List("outbox_list")[0]
	assert.Contains(t, r.Refused("outbox_retry", object{"id": 9999}), "no failed message")
	assert.Equal(t, object{"queued": 1.0}, r.Call("outbox_retry", object{"id": failed["id"]}))
	r.telegram.Await("blocked")
}

func TestWhatAStartedSessionTransmitsWaitsOutAnOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.pair()
	report := filepath.Join(r.Session(id)["cwd"].(string), "report.txt")
	require.NoError(t, os.WriteFile(report, []byte("3 tests failed"), 0o600))
	message := object{"text": "The report.", "attachments": []object{{"path": report}}}

	r.telegram.Fail("sendDocument", stand.Answer(502, "Bad Gateway"))
	result := r.prompt(id, "call agentgram-bridge transmit_message "+string(stand.JSON(message)))

	assert.Contains(t, result, `"queued":true`)
	assert.Equal(t, "3 tests failed", string(r.telegram.AwaitFile("report.txt").Data))
	assert.Len(t, r.telegram.Containing("The report."), 1)
}

func TestSomeoneWhoWritesToAnAttachedSessionAlwaysHearsSomething(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.pairAttached()
	fetch := func(text string) any {
		r.telegram.Write(ana, text)
		return r.Call("inbound_next", object{"sessionId": id, "wait_seconds": 50})["cursor"]
	}
	finish := func(cursor any, answer string) {
		r.Call("inbound_next", object{"sessionId": id, "cursor": cursor, "answer": answer})
	}

	cursor := fetch("one")
	r.Call("message_owner", object{"sessionId": id, "text": "By tool."})
	finish(cursor, "After the tool.")
	r.telegram.Await("After the tool.")
	r.Call("inbound_prompted", object{"sessionId": id, "prompt": "For the terminal."})

	cursor = fetch("two")
	r.Call("inbound_prompted", object{"sessionId": id, "prompt": "May it use Bash?"})
	r.telegram.Await("May it use Bash?")
	finish(cursor, "In plain text.")
	finish(cursor, "In plain text.")

	r.telegram.Write(ana, "three")
	r.awaitHurried(time.Minute, "has not picked up your message")
	assert.Len(t, r.telegram.Containing("In plain text."), 1)
	assert.Empty(t, r.telegram.Containing("For the terminal."))
}

func TestAContactNeverGetsWhatAnAttachedSessionWroteForItsTerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Endpoint("telegram", object{"auto_reply": true})
	r.bind("open", "telegram", chat)
	r.push(ana, "hello")

	cursor := r.Call("inbound_next", object{"sessionId": "open"})["cursor"]
	r.Call("inbound_next", object{"sessionId": "open", "cursor": cursor, "answer": "A private note."})
	r.telegram.Await("sent no answer here")
	assert.Len(t, r.telegram.Sent(), 1)
}

// edit changes the state of the stopped bridge, and starts it again.
func (r *rig) edit(change func(*state.Tx)) {
	r.stop()
	store, err := state.Dir(r.config.StateDir).Open(r.config.Clock)
	require.NoError(r.t, err)
	require.NoError(r.t, store.Update(func(tx *state.Tx) error {
		change(tx)
		return nil
	}))
	require.NoError(r.t, store.Close())
	r.start()
}

func TestAFullQueueHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.pair()
	r.edit(func(tx *state.Tx) {
		for range state.MaxQueue {
			_, _ = tx.Enqueue(id, state.Turn{Text: "wait never"})
		}
	})

	refused := r.Post("/inbound", r.Bearer(), object{
		"alias": "default", "source": "telegram", "contact_ref": chat, "text": "from a program",
	})
	assert.Equal(t, http.StatusServiceUnavailable, refused.Status)

	for _, text := range []string{"one too many", "two too many", "/stop"} {
		r.telegram.Write(ana, text)
	}
	r.telegram.Await("Stopped")
	assert.Len(t, r.telegram.Containing("Too many messages"), 1)
	assert.Subset(t, r.Session(id), object{"queued": 0.0, "set_aside_count": state.MaxQueue + 2.0})
}

func TestSessionsAreListedInPagesAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	kept := r.pair()
	id := r.startAgent()
	folder := r.Session(id)["cwd"].(string)
	r.Call("transmit_message", toAna(id, "Deploy?", object{"bind": false}))

	var page []object
	text, _ := r.Try("agent_list", object{"limit": 1, "onlyAlive": false})
	require.NoError(t, json.Unmarshal([]byte(text), &page))
	assert.Subset(t, page[0], object{"sessionId": id, "older": 1.0})
	text, _ = r.Try("agent_list", object{"before": id})
	assert.Contains(t, text, kept)
	assert.NotContains(t, text, id)

	assert.Equal(t, object{"deleted": 1.0}, r.Call("agent_delete", object{"sessionId": id}))
	assert.NoDirExists(t, folder)
	r.telegram.Write(ana, "yes, deploy", quoting(r.telegram.Await("Deploy?")))
	r.telegram.Await("That conversation was deleted")
	assert.Empty(t, r.agent.Texts())

	// The id of an attached session is never a path.
	r.Call("transmit_message", toAna("..", "hi", object{"bind": false}))
	r.config.Clock.Advance(48 * time.Hour)
	assert.Equal(t, object{"deleted": 1.0}, r.Call("agent_delete", object{"unused_days": 1}))
	assert.FileExists(t, filepath.Join(r.config.StateDir, "bridge.db"))
	assert.NotNil(t, r.Session(kept), "it is bound")
}

func TestAStrangersSessionExpiresButNotAFolderThatIsStillUsed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const old, continued = "00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"
	dir := state.Dir(r.config.StateDir)
	r.edit(func(tx *state.Tx) {
		put := func(id string, agent state.Agent) {
			state.Sessions.Put(tx, state.KeyOf(id), state.Session{ID: id, Agent: agent, CreatedTs: tx.Now()})
			require.NoError(t, os.MkdirAll(agent.Cwd, 0o700))
		}
		put(old, state.Agent{Adapter: "scripted", Cwd: dir.Work(old), Stranger: true})
		put(continued, state.Agent{Adapter: "scripted", Cwd: dir.Work(continued)})
		put("later", state.Agent{Adapter: "scripted", Cwd: dir.Work(continued)})
	})

	r.passUntil(10*24*time.Hour, "the stranger's folder to go", func() bool {
		_, err := os.Stat(dir.Work(old))
		return err != nil
	})
	assert.Nil(t, r.Session(old))
	r.Call("agent_delete", object{"sessionId": continued})
	assert.DirExists(t, dir.Work(continued))
}
