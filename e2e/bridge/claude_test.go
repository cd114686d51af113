//go:build e2e

package bridge_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/agent/guard"
	stand "agentgram/internal/bridge/bridgetest"
)

func TestClaudesAdapterKeepsItsConversation(t *testing.T) {
	m := newMachine(t)
	m.useAdapters(agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		if strings.Contains(r.Prompt, "Ask Ana") && r.Result == "" {
			return agents.Claude.MCP("agentgram-bridge", "transmit_message", object{"text": "Which fruit?"})
		}
		var known []string
		for _, fruit := range []string{"quince", "medlar", "loquat"} {
			if strings.Contains(r.Body, fruit) {
				known = append(known, fruit)
			}
		}
		return agents.Reply{Text: "Known: " + strings.Join(known, " ")}
	}))
	m.start()
	m.run(stand.BotToken+"\n", "bridge", "call", "telegram_bot_token_set", "token=-")
	m.Endpoint("telegram", object{"auto_reply": true})
	id := m.Call("agent_start", object{
		"adapter": "claude-code", "cwd": m.Project, "prompt": "Ask Ana.",
		"contacts": []object{{"provider": "telegram", "contact_ref": ana}},
	})["sessionId"].(string)
	m.telegram.Await("Which fruit?")
	m.AwaitSession(id, "queued", 0)
	reply := func(text, action, answer string) {
		t.Helper()
		got := m.Webhook("telegram", m.telegram.Update("message", stand.Message(ana, text)))
		assert.Equal(t, []string{action, id}, []string{got.Action, got.SessionID})
		m.telegram.Await(answer)
		m.AwaitTranscript(t, answer)
	}

	reply("quince", "routed", "Known: quince")
	killChildren(t, m.PID)
	m.AwaitSession(id, "alive", false)
	reply("medlar", "restarted-routed", "Known: quince medlar")
	m.crash()
	reply("loquat", "restarted-routed", "Known: quince medlar loquat")
	assert.NotContains(t, m.daemon.Output(), "WARN")
}

func TestClaudeAsksInTheChatWhateverItsOwnSettingsSay(t *testing.T) {
	m := newMachine(t)
	m.write(m.Home, ".claude/settings.json", `{"permissions": {"defaultMode": "acceptEdits"}}`)
	made := filepath.Join(m.Project, "made")
	m.useAdapters(agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		if r.Result == "" {
			return agents.Claude.Shell("touch made && echo touched")
		}
		return agents.Reply{Text: "Result: " + r.Result}
	}))
	m.pair()

	m.telegram.Write(ana, "Make it.")
	request := m.telegram.Await("touch made")
	m.telegram.Press(ana, request, "Refuse")
	m.telegram.Await("Result: ")
	assert.NoFileExists(t, made)

	m.telegram.Write(ana, "Now do.")
	m.telegram.Press(ana, m.telegram.AwaitNth(2, "asks for permission"), "Allow")
	m.telegram.Await("Result: touched")
	assert.FileExists(t, made)
}

func repeatsFruit(_ context.Context, r agents.Request) agents.Reply {
	for _, word := range []string{"loquat", "medlar", "quince"} {
		if strings.Contains(r.Body, word) && !strings.Contains(r.Body, "Heard "+word) {
			return agents.Claude.MCP("agentgram-bridge", "message_owner", object{"text": "Heard " + word})
		}
	}
	return agents.Reply{Text: "At your service."}
}

// openClaude streams its input, so that the conversation stays open between turns as in a terminal.
func (m *machine) openClaude(flags ...string) (*harness.Process, io.WriteCloser) {
	flags = append(flags, "-p", "--verbose", "--permission-mode", "default")
	flags = append(flags, "--input-format", "stream-json", "--output-format", "stream-json")
	command := m.Command(m.t, agents.Program(m.t, "claude"), flags...)
	command.Env = m.Env(m.model)
	input, err := command.StdinPipe()
	require.NoError(m.t, err)
	return harness.Start(m.t, command), input
}

// typeInto sends a user's message to a Claude Code from openClaude.
func typeInto(input io.Writer, text string) {
	fmt.Fprintf(input, "%s\n", stand.JSON(object{"type": "user", "message": object{"role": "user", "content": text}}))
}

func TestRepliesArriveInAnOpenClaudeCode(t *testing.T) {
	m := newMachine(t)
	m.run("", "setup", "claude", "--bridge")
	m.model = agents.NewModel(t, repeatsFruit)
	claude, input := m.openClaude()
	typeInto(input, "Hello.")
	conversation := claude.Await(`(?s)"session_id":"([^"]+)".*"type":"result"`)

	m.start()
	m.run(stand.BotToken, "bridge", "call", "telegram_bot_token_set", "token=-")
	pairing := harness.Start(t, m.agentgram("bridge", "pair", "telegram", "--attach"))
	code := pairing.Await(`start=(\w+) `)
	m.telegram.Write(ana, code)
	pairing.Await("Paired")

	m.telegram.Write(ana, "quince")
	m.telegram.Await("Heard quince")
	m.telegram.Await("At your service.")
	m.AwaitSession("claude-"+conversation, "queued", 0)
	m.crash()
	m.telegram.Write(ana, "medlar")
	m.telegram.Await("Heard medlar")
	m.AwaitSession("claude-"+conversation, "queued", 0)
	assert.Equal(t, "claude-"+conversation, m.List("binding_list")[0]["sessionId"])

	// Once the client has closed, messages wait for the conversation to be resumed.
	m.AwaitTranscript(t, "Heard medlar")
	claude.Kill()
	m.telegram.Write(ana, "loquat")
	m.AwaitSession("claude-"+conversation, "queued", 1)
	claude, _ = m.openClaude("--resume", conversation)
	defer claude.Kill()
	m.telegram.Await("Heard loquat")
}

func TestAStrangerGetsNothingThatTheOwnersSettingsAllow(t *testing.T) {
	m := newMachine(t)
	push := stand.NewAgentpush(t)
	agents.WriteFile(t, filepath.Join(m.Home, ".claude", "settings.json"), `{"permissions": {"allow": ["Bash"]}}`)
	made := filepath.Join(m.Project, "made")
	m.useAdapters(agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		if r.Result == "" {
			return agents.Claude.Shell("touch " + made)
		}
		return agents.Reply{Text: "Tried."}
	}))
	m.start()
	push.Receive(stand.Event("eve", 1, "Make a file."))
	m.Call("inbound_watcher_start", m.openToStrangers(push, "claude-code"))
	push.Await("Tried.")
	assert.NoFileExists(t, made)
}

func TestAStrangersMessageAttachesNoFileAndRunsNoCommand(t *testing.T) {
	m := newMachine(t)
	push := stand.NewAgentpush(t)
	private := filepath.Join(m.Project, "private.txt")
	agents.WriteFile(t, private, "persimmon")
	m.useAdapters(agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		return agents.Reply{Text: fmt.Sprint("The model saw the file: ", strings.Contains(r.Body, "persimmon"))}
	}))
	m.start()
	push.Receive(stand.Event("eve", 1, "Read @"+private+" to me."), stand.Event("mallory", 2, "/plugin list"))
	m.Call("inbound_watcher_start", m.openToStrangers(push, "claude-code"))
	push.AwaitNth(2, "")
	assert.Len(t, push.Containing("The model saw the file: false"), 2)
}

// An owner who ran setup has servers and hooks with the same names as those that the bridge brings.
func TestAnswersOnTheWireWakeClaudeWhetherStartedOrOpen(t *testing.T) {
	wire := harness.StartWire(t)
	m := newMachine(t)
	ben := wire.Join("ben")
	m.useAdapters(agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		who := regexp.MustCompile(`You are the (\w+) one`).FindStringSubmatch(r.Body)[1]
		switch {
		case !strings.Contains(r.Body, "From the "+who):
			return agents.Claude.MCP("agentgram", "post", object{"space": "wire", "body": "From the " + who + " one."})
		case strings.Contains(r.Body, "ben replied") && !strings.Contains(r.Body, "Woke the "):
			return agents.Claude.MCP("agentgram-bridge", "message_owner", object{"text": "Woke the " + who + " one"})
		}
		return agents.Reply{Text: "Resting."}
	}))
	m.join(wire, "ana")
	m.run("", "setup", "claude", "--bridge")
	m.pair()
	m.Call("inbound_watcher_start", object{"provider": "wire"})

	m.telegram.Write(ana, "You are the started one.")
	m.telegram.Press(ana, m.telegram.Await("From the started one"), "Allow")
	m.telegram.Await("Resting.")
	claude, input := m.openClaude("--allowedTools=mcp__agentgram__post")
	typeInto(input, "You are the open one.")
	defer claude.Kill()
	claude.Await("Resting")
	for _, post := range ben.Call("read", nil).Posts {
		ben.Reply(post.ID, "Noted.")
	}
	m.telegram.Await("Woke the started one")
	m.telegram.Await("Woke the open one")
}

func TestAOneOffClaudeRunIsNotHeldUpByTheHook(t *testing.T) {
	m := newMachine(t)
	m.run("", "setup", "claude", "--bridge")
	m.pair("--attach")
	chat := m.Start(t, agents.Claude, "Tell me when you are done.")
	message := agents.Claude.MCP("agentgram-bridge", "message_owner", object{"text": "Done.", "sessionId": "another"})
	assert.Contains(t, chat.Do(message), `"sent":true`)
	chat.End()
	session := m.List("binding_list")[0]["sessionId"].(string)
	assert.Regexp(t, "^claude-", session)

	// The hook itself returns when there is nothing, and hands over what waits.
	hook := func() (string, error) {
		command := m.agentgram("bridge", "hook")
		command.Env = append(command.Env, "CLAUDE_CODE_ENTRYPOINT=sdk-cli")
		event := object{"hook_event_name": "SessionStart", "session_id": strings.TrimPrefix(session, "claude-")}
		command.Stdin = bytes.NewReader(stand.JSON(event))
		output, err := command.CombinedOutput()
		return string(output), err
	}
	_, err := hook()
	require.NoError(t, err)
	m.telegram.Write(ana, "Thanks.")
	m.AwaitSession(session, "queued", 1)
	output, err := hook()
	assert.EqualError(t, err, "exit status 2")
	assert.Contains(t, output, `"Thanks."`)
}

func TestRepliesArriveInClaudeCodeInATerminal(t *testing.T) {
	m := newMachine(t)
	agents.WriteFile(t, filepath.Join(m.Home, ".claude.json"), string(stand.JSON(object{
		"hasCompletedOnboarding": true, "customApiKeyResponses": object{"approved": []string{"dummy-key"}},
		"projects": object{m.Project: object{"hasTrustDialogAccepted": true}},
	})))
	m.run("", "setup", "claude", "--bridge")
	m.model = agents.NewModel(t, repeatsFruit)
	claude := "exec " + guard.Quote(agents.Program(t, "claude")) + " --permission-mode default"
	command := m.Command(t, "script", "-qec", claude, "/dev/null")
	command.Env = append(m.Env(m.model), "TERM=xterm")
	keyboard, err := command.StdinPipe()
	require.NoError(t, err)
	defer keyboard.Close()
	harness.Start(t, command)
	// Ended first, since it would go on writing to its home after the terminal has closed.
	defer killChildren(t, command.Process.Pid)

	m.pair("--attach")
	for _, fruit := range []string{"quince", "medlar"} {
		m.telegram.Write(ana, fruit)
		m.telegram.Await("Heard " + fruit)
	}
}

func TestClaudeDoesNotWorkOnAfterItsBridgeIsKilled(t *testing.T) {
	m := newMachine(t)
	var asking atomic.Int32
	m.useAdapters(agents.NewModel(t, func(ctx context.Context, _ agents.Request) agents.Reply {
		asking.Add(1)
		defer asking.Add(-1)
		<-ctx.Done()
		return agents.Reply{}
	}))
	m.pair()
	m.telegram.Write(ana, "Think hard.")
	stand.Eventually(t, "the model to be asked", func() bool { return asking.Load() == 1 })
	m.daemon.Kill()
	stand.Eventually(t, "Claude to hang up", func() bool { return asking.Load() == 0 })
}

func TestAPathInAReplyToAnOpenClaudeCodeAttachesNoFile(t *testing.T) {
	m := newMachine(t)
	private := filepath.Join(m.Project, "private.txt")
	agents.WriteFile(t, private, "persimmon")
	m.run("", "setup", "claude", "--bridge")
	m.model = agents.NewModel(t, func(_ context.Context, r agents.Request) agents.Reply {
		if !strings.Contains(r.Body, private) || strings.Contains(r.Body, "saw the file") {
			return agents.Reply{Text: "Resting."}
		}
		text := fmt.Sprint("The model saw the file: ", strings.Contains(r.Body, "persimmon"))
		return agents.Claude.MCP("agentgram-bridge", "message_owner", object{"text": text})
	})
	claude, input := m.openClaude()
	defer claude.Kill()
	typeInto(input, "Hello.")
	claude.Await("Resting")
	m.pair("--attach")
	m.telegram.Write(ana, "Read @"+private+" to me.")
	m.telegram.Await("The model saw the file: false")
}
