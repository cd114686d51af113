//go:build e2e

package bridge_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	stand "agentgram/internal/bridge/bridgetest"
)

// day is what the model does in a day's work on a shop and a blog.
type day struct{ shop, blog string }

func longPost() string { return strings.Repeat("A line of a long post.\n", 1000) }

func (d day) model(_ context.Context, r agents.Request) agents.Reply {
	asked := func(text string) bool { return strings.Contains(r.Prompt, text) }
	switch {
	case asked("task-notification"):
		return agents.Reply{Text: "3 tests failed."}
	case asked("Which colour did I choose?"):
		return agents.Reply{Text: "You chose green: " + yesOrNo(strings.Contains(r.Body, "Settled on green"))}
	case asked("Run the tests") && r.Steps == 0:
		return agents.Reply{Tool: "Bash", Arguments: object{
			"command":           "until [ -e tests-may-end ]; do sleep 0.1; done",
			"description":       "Run the slow tests",
			"run_in_background": true,
		}}
	case asked("Run the tests"):
		return agents.Reply{Text: "The tests are running."}
	case asked("Write the post"):
		return d.writePost(r)
	case asked("Pick a colour"):
		return pickColour(r)
	case asked("Publish it") && r.Steps == 0:
		return agents.Claude.Shell("touch published")
	case asked("Publish it"):
		return agents.Reply{Text: "Heard Monday: " + yesOrNo(strings.Contains(r.Result, "Wait until Monday"))}
	case asked("Keep polishing"):
		return agents.Claude.Shell("touch polishing; until false; do sleep 0.1; done")
	}
	return agents.Reply{Text: "Resting."}
}

func (d day) writePost(r agents.Request) agents.Reply {
	switch r.Steps {
	case 0:
		write := agents.Claude.Write(filepath.Join(d.blog, "post.md"), longPost())
		write.Before = "The draft is ready to save."
		return write
	case 1:
		return agents.Claude.Write(filepath.Join(d.blog, "index.md"), "The posts\n")
	}
	return agents.Reply{Text: "The post is written."}
}

func pickColour(r agents.Request) agents.Reply {
	if strings.Contains(r.Result, `="Green"`) {
		return agents.Reply{Text: "Settled on green."}
	}
	if r.Steps > 0 {
		return agents.Reply{Text: "Settled on nothing: " + r.Result}
	}

	return agents.Reply{Tool: "AskUserQuestion", Arguments: object{"questions": []object{{
		"question": "Which colour for the title?", "header": "Colour", "multiSelect": false,
		"options": []object{{"label": "Red", "description": "Loud"}, {"label": "Green", "description": "Calm"}},
	}}}}
}

func yesOrNo(holds bool) string {
	if holds {
		return "yes"
	}
	return "no"
}

// logChat shows the chat as its reader sees it, after a failure or with -v.
func logChat(t *testing.T, sent func() []stand.Sent) {
	t.Cleanup(func() {
		for _, message := range sent() {
			t.Logf("%s%s\n%v", message.Name, message.Text, message.Buttons)
		}
	})
}

func TestAWorkingDayFromThePhone(t *testing.T) {
	m := newMachine(t)
	chat := m.telegram
	logChat(t, chat.Sent)
	d := day{shop: m.Project, blog: filepath.Join(filepath.Dir(m.Project), "blog")}
	require.NoError(t, os.Mkdir(d.blog, 0o755))
	m.Run(t, "git", "init", "-q", d.blog)
	m.useAdapters(agents.NewModel(t, d.model))

	// At the computer: pair, and list two projects.
	m.pair()
	m.run("", "bridge", "project", "add", "--name", "shop")
	assert.Contains(t, m.run("", "bridge", "project", "add", "../blog"), "/new blog")
	assert.Regexp(t, `^NAME .*\nblog .* ask +same as the chat\nshop .*\n$`, m.run("", "bridge", "project"))

	// A job goes on in the background after its turn.
	chat.Write(ana, "Run the tests.")
	chat.Press(ana, chat.Await("shop: claude-code asks for permission\n\nRun the slow tests"), "Allow")
	running := chat.Await("shop\n\nThe tests are running.")

	// Meanwhile, in the other project, a large write is approved and the next one is not asked about.
	chat.Write(ana, "/projects")
	chat.Press(ana, chat.Await("which project?"), "blog")
	chat.Write(ana, "Write the post.")
	request := chat.Await("blog: claude-code asks for permission")
	assert.Contains(t, request.Text, "The draft is ready to save.\n\nCreate post.md\n+A line")
	assert.Equal(t, 1000, strings.Count(string(chat.AwaitFile("post.md.diff.txt").Data), "\n+A line"))
	chat.Press(ana, request, "Allow for this conversation")
	chat.Await("The post is written.")
	chat.AwaitNoButtons(request)
	assert.FileExists(t, filepath.Join(d.blog, "index.md"))

	chat.Write(ana, "/diff")
	chat.Await("blog: 2 files changed, +1001 −0.")
	chat.Write(ana, "/status")
	assert.Contains(t, chat.Await("Also running").Text, "shop: Run the tests. (working in the background)")

	agents.WriteFile(t, filepath.Join(d.shop, "tests-may-end"), "")
	chat.Await("shop\n\n3 tests failed.")

	// A question is answered, and a command is refused in words.
	chat.Write(ana, "Pick a colour.")
	chat.Press(ana, chat.Await("Which colour for the title?"), "Green")
	require.Contains(t, chat.Await("Settled on").Text, "Settled on green.")

	chat.Write(ana, "Publish it.")
	chat.Await("command: touch published")
	chat.Write(ana, "Wait until Monday.")
	assert.Contains(t, chat.Await("Heard Monday").Text, "yes")
	assert.NoFileExists(t, filepath.Join(d.blog, "published"))

	// A turn runs away in the shop, while the chat is in the blog.
	chat.Write(ana, "Keep polishing.", object{"reply_to_message": object{"message_id": json.Number(running.ID)}})
	chat.Press(ana, chat.Await("command: touch polishing"), "Allow")
	var progress stand.Sent
	stand.Eventually(t, "the progress to name the command", func() bool {
		for _, progress = range chat.Containing("shop: Working for") {
			if strings.Contains(progress.Text, "touch polishing") {
				return true
			}
		}
		return false
	})
	chat.Write(ana, "/stop")
	assert.Contains(t, chat.Await("Stopped.").Text, "shop: Run the tests.")
	assert.Equal(t, progress.ID, chat.Await("shop: Stopped after").ID)
	stand.Eventually(t, "the shop's processes to end", func() bool { return noProcessIn(d.shop, m.PID) })

	// After a crash, the list, the conversations and their history are all there.
	m.AwaitTranscript(t, "Heard Monday")
	m.crash()
	chat.Write(ana, "Which colour did I choose?")
	assert.Equal(t, "blog\n\nYou chose green: yes", chat.Await("You chose").Text)
	chat.Write(ana, "/list")
	chat.Press(ana, chat.Await("Conversations"), "Go to 1")
	chat.Await("You are now in shop")
	assert.Len(t, chat.Containing("3 tests failed."), 1)
}

// noProcessIn reports whether a folder is the current one of no process but the bridge.
func noProcessIn(dir string, bridge int) bool {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		current, _ := os.Readlink(link)
		if current == dir && filepath.Base(filepath.Dir(link)) != strconv.Itoa(bridge) {
			return false
		}
	}
	return true
}
