package bridge_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/command"
)

// folder makes an empty folder with this name.
func folder(t *testing.T, name string) string {
	dir := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.Mkdir(dir, 0o700))
	return dir
}

// pairWithProjects pairs ana in shop, and adds blog.
func (r *rig) pairWithProjects(more ...object) {
	r.pair(stand.With(object{"cwd": folder(r.t, "shop")}, more...))
	r.Call("project_add", object{"cwd": folder(r.t, "Blog")})
}

func replyTo(message stand.Sent) object {
	return object{"reply_to_message": object{"message_id": json.Number(message.ID)}}
}

func TestTheOwnerWorksInTwoProjectsAndStopsBoth(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pairWithProjects(object{"permissions": "allow"})
	r.telegram.Write(ana, "wait never")
	r.agent.Await("wait never")

	r.telegram.Write(ana, "/projects")
	r.telegram.Press(ana, r.telegram.Await("which project?"), "blog")
	r.telegram.Await("blog: This is a new conversation. The last one is still working")
	r.telegram.Write(ana, "ask publish")
	request := r.telegram.Await("blog: scripted asks for permission")
	assert.Equal(t, "Blog", filepath.Base(r.agent.Journal("new")[1].Cwd))

	r.telegram.Write(ana, "/status")
	status := r.telegram.Await("blog: scripted is waiting for an answer.")
	assert.Contains(t, status.Text, "Also running\n1. shop: wait never (working")

	r.telegram.Write(ana, "/stop")
	assert.Contains(t, r.telegram.Await("Stopped.").Text, "blog: ask publish\n• shop: wait never")
	r.telegram.AwaitNoButtons(request)

	r.telegram.Write(ana, "/list")
	r.telegram.Press(ana, r.telegram.Await("2. blog: ask publish ← you are here"), "Go to 1")
	r.telegram.Await("You are now in shop")
	r.agent.Release("never")
	r.telegram.Write(ana, "/retry")
	assert.Regexp(t, "^shop\n\necho: ", r.telegram.Await("echo: ").Text)

	r.telegram.Write(ana, "/retry")
	assert.Contains(t, r.telegram.Await("but these do:\n2. blog: ask publish").Buttons, "Retry 2")
}

func TestAMistakeInACommandReachesNoAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pairWithProjects()
	gone := folder(t, "gone")
	r.Call("project_add", object{"cwd": gone})
	require.NoError(t, os.Remove(gone))
	before := r.List("binding_list")[0]["sessionId"]

	for given, answer := range map[string]string{
		"/new blgo":            "No project is named blgo.",
		"/new " + t.TempDir():  "No project is named /",
		"/new blog and deploy": "Send /new blog by itself",
		"/new gone":            "its folder is gone",
		"/switch 99":           "No conversation goes by 99.",
		"/diff":                "shop: The changes cannot be shown: its folder is not in a git repository.",
		"/retry":               "There is nothing to try again.",
	} {
		r.telegram.Write(ana, given)
		r.telegram.Await(answer)
	}
	assert.Equal(t, before, r.List("binding_list")[0]["sessionId"])
	assert.Empty(t, r.agent.Texts())

	assert.Contains(t, r.Refused("project_add", object{"cwd": folder(t, "shop")}), "already the name of")
	assert.Contains(t, r.Refused("project_add", object{"cwd": t.TempDir(), "name": "12"}), "at least one letter")
	assert.Contains(t, r.Refused("project_add", object{"cwd": gone}), "not a directory")
	r.Call("project_remove", object{"name": "gone"})
	assert.Len(t, r.List("project_list"), 2)

	r.Call("inbound_watcher_start", object{"provider": "telegram", "mode": "spawn"})
	r.telegram.Write(ana, "/new blog")
	r.telegram.Await("This chat cannot move")

	r.telegram.Write(ana, "/help")
	help := r.telegram.Await("or send a command").Text
	for _, item := range command.Menu() {
		assert.Contains(t, help, "/"+item.Command+" – "+item.Description)
	}
}

func TestWordsAfterStopNeitherWaitInTheQueueNorStopByGuess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pairWithProjects()
	r.telegram.Write(ana, "wait never")
	r.agent.Await("wait never")

	r.telegram.Write(ana, "/stop blgo")
	r.telegram.Write(ana, "/stop right now")
	r.telegram.Press(ana, r.telegram.AwaitNth(2, "Nothing was stopped."), "Stop everything")

	r.telegram.Await("Stopped. Write again")
	assert.Equal(t, []string{"wait never"}, r.agent.Texts())
}

func TestNobodyButTheOwnerLearnsOfTheProjects(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pairWithProjects()
	r.Call("inbound_watcher_start", object{"provider": "telegram", "allow": []int{ana, ben}})
	r.telegram.Write(ben, "hello")
	r.telegram.Await("echo: hello")

	refused := []string{"/projects", "/list", "/new blog", "/switch blog", "/switch 1", "/diff", "/stop shop"}
	for _, given := range refused {
		r.telegram.Write(ben, given)
	}
	r.telegram.Write(ben, "/help")

	assert.NotContains(t, r.telegram.Await("or send a command").Text, "/projects")
	assert.Len(t, r.telegram.Containing("Only this bot's owner"), len(refused))
	assert.Empty(t, r.telegram.Containing("blog"))
}

func TestAStrangerGetsNoProjectAndStopsOnlyTheirOwnWork(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pairWithProjects()
	r.telegram.Write(ana, "wait mine")
	r.agent.Await("wait mine")
	push := r.agentpush()

	push.Receive(stand.Event("eve", 1, "hello"))
	r.watch(object{"mode": "route-or-spawn", "auto_reply": true})
	assert.Equal(t, "echo: new: hello", push.Await("echo: ").Text)

	push.Receive(stand.Event("eve", 2, "/new blog"))
	r.passUntil(time.Second, "a refusal", func() bool { return len(push.Containing("Only this bot's owner")) > 0 })
	push.Receive(stand.Event("eve", 3, "/stop"))
	r.passUntil(time.Second, "an answer", func() bool { return len(push.Containing("Nothing was running.")) > 0 })

	r.agent.Release("mine")
	r.telegram.Await("echo: wait mine")
}

func TestStopInATopicLeavesTheRestAndOffersIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.pairWithProjects()
	topic := object{"message_thread_id": 9, "is_topic_message": true}
	r.telegram.Write(ana, "wait outside")
	r.telegram.Write(ana, "/new blog", topic)
	r.telegram.Write(ana, "wait inside", topic)
	r.agent.Await("wait outside")

	r.telegram.Write(ana, "/stop", topic)
	stopped := r.telegram.Await("• blog: wait inside\n\nOther work in this chat is still running.")
	r.telegram.Press(ana, stopped, "Stop 1")
	r.telegram.Await("• shop: wait outside")
}

func TestRetryLeavesOutWhatALaterMessagePassedOver(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.pair()
	r.telegram.Write(ana, "wait old")
	r.telegram.Write(ana, "/stop")
	r.telegram.Write(ana, "between")
	r.telegram.Await("echo: between")
	r.telegram.Write(ana, "wait new")
	r.telegram.Write(ana, "/stop")
	r.telegram.Write(ana, "/retry")
	assert.Regexp(t, "Trying again:\n+• wait new$", r.telegram.Await("Trying again").Text)

	r.AwaitSession(id, "busy", true)
	stand.Eventually(t, "the outbox to empty", func() bool { return len(r.List("outbox_list")) == 0 })
	r.telegram.Fail("sendMessage", stand.TelegramError(403, "Forbidden: bot was blocked by the user", nil))
	r.agent.Release("new")
	stand.Eventually(t, "the answer to fail", func() bool {
		letters := r.List("outbox_list")
		return len(letters) == 1 && letters[0]["status"] == "failed"
	})

	r.telegram.Write(ana, "/retry")
	r.telegram.Await("echo: ")
	r.telegram.Await("Answers sent again: 1.")
	assert.Len(t, r.telegram.Containing("echo: "), 2)
}
