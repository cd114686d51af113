//go:build e2e

package bridge_test

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git"
	stand "agentgram/internal/bridge/bridgetest"
)

// phone is the owner's end of a chat, in any app.
type phone struct {
	inbox
	// mark starts a command, and edits says that the app lets the bot change its messages.
	mark  string
	edits bool
	write func(text string)
	press func(under stand.Sent, label string)
}

type inbox interface {
	AwaitFile(name string) stand.Sent
	Containing(text string) []stand.Sent
	Await(text string) stand.Sent
	AwaitNoButtons(sent stand.Sent) stand.Sent
}

func slackPhone(r *rig, shop object) phone {
	r.Call("credential_set", object{"name": "work", "token": stand.SlackBotToken, "app_token": stand.SlackAppToken})
	r.Call("inbound_watcher_start", stand.With(shop, object{
		"provider": "slack", "alias": "work", "allow": "U1", "mode": "route-or-spawn", "auto_reply": true,
	}))

	var written int
	return phone{
		inbox: r.slack,
		mark:  "!",
		edits: true,
		write: func(text string) {
			written++
			r.slack.Push(stand.SlackEvent("D1", "U1", fmt.Sprintf("9.%d", written), text))
		},
		press: func(under stand.Sent, label string) { r.slack.Push(stand.SlackPress("U1", under, label)) },
	}
}

func whatsAppPhone(r *rig, shop object) phone {
	const number = "1555"
	r.Call("credential_set", object{
		"name": "default", "token": stand.WhatsAppToken, "phone_number_id": stand.PhoneNumberID,
	})
	r.Endpoint("whatsapp", object{"auto_reply": true})
	r.Call("binding_set", object{
		"provider": "whatsapp", "alias": "default", "source": number, "contact_ref": number,
		"sessionId": r.Call("agent_start", shop)["sessionId"],
	})

	send := func(message object) { r.Webhook("whatsapp", stand.WhatsAppBody("messages", message)) }
	return phone{
		inbox: r.whatsapp,
		mark:  "/",
		write: func(text string) { send(stand.WhatsAppText(rand.Text(), number, text)) },
		press: func(under stand.Sent, label string) { send(stand.WhatsAppPress(rand.Text(), number, under, label)) },
	}
}

func TestTheSameCommandsAndButtonsWorkInSlackAndWhatsApp(t *testing.T) {
	for name, open := range map[string]func(*rig, object) phone{"slack": slackPhone, "whatsapp": whatsAppPhone} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shop := folder(t, "shop")
			blog := folder(t, "blog")
			_, err := git.Isolated(shop).Run(t.Context(), "init", "-q")
			require.NoError(t, err)

			post := object{
				"file_path": filepath.Join(blog, "post.md"),
				"content":   strings.Repeat("A line of a long post.\n", 1000),
			}
			r := newRig(t, withAgent("", stand.Rule{Match: "^post$", Do: tool("Write", post)}), withProgress)

			p := open(r, object{"adapter": "scripted", "cwd": shop, "permissions": "ask"})
			r.Call("project_add", object{"cwd": shop})
			r.Call("project_add", object{"cwd": blog})

			p.write("wait polishing")
			r.agent.Await("wait polishing")
			r.passUntil(10*time.Second, "progress", func() bool { return len(p.Containing("Working for")) > 0 })
			p.write(p.mark + "help")
			assert.Contains(t, p.Await("or send a command").Text, p.mark+"projects")
			p.write(p.mark + "projects")
			p.press(p.Await("which project?"), "blog")
			p.Await("This is a new conversation.")

			answerRequests(t, p)

			p.write(p.mark + "status")
			assert.Contains(t, p.Await("Also running").Text, "shop: wait polishing")
			p.write(p.mark + "stop")
			assert.Contains(t, p.Await("Stopped.").Text, "shop: wait polishing")

			r.restart()
			p.write(p.mark + "list")
			p.press(p.Await("Conversations"), "Go to 1")
			p.Await("You are now in shop")
			r.agent.Release("polishing")
			p.write(p.mark + "retry")
			assert.Contains(t, p.Await("before you finished").Text, "shop")

			writeFile(t, filepath.Join(shop, "cart.go"), []byte("package cart\n"))
			p.write(p.mark + "diff")
			assert.Contains(t, p.Await("1 file changed").Text, "+package cart")
		})
	}
}

// answerRequests approves a large write, answers a question, and refuses a command in words.
func answerRequests(t *testing.T, p phone) {
	p.write("post")
	request := p.Await("Create post.md")
	assert.Equal(t, 1000, strings.Count(string(p.AwaitFile("post.md.diff.txt").Data), "\n+A line"))
	p.press(request, "Allow")
	p.Await("ran Write")
	p.Await("Allowed.")
	if p.edits {
		p.AwaitNoButtons(request)
	}

	p.write(`form {"properties":{"colour":{"type":"string","enum":["Red","Green","Blue","Black"]}}}`)
	p.press(p.Await("has a question"), "Green")
	p.Await(`"colour":"Green"`)

	p.write("ask publish")
	p.Await("command: publish")
	p.write("Wait until Monday")
	p.Await("echo: Wait until Monday")
}
