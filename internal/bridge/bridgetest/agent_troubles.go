package bridgetest

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/bridge/session"
)

// longReplay is how many updates an agent with the quirk ReplaysMuch sends when it loads a conversation.
const longReplay = 5000

// later follows one line in the background, once its name is released. Like Claude Code, it reports
// that it has such a task.
func (a *scripted) later(id acp.SessionId, order string) {
	name, line, _ := strings.Cut(order, " ")
	a.reportTasks(Object{"task_id": name})

	go func() {
		for !a.released(name) {
			time.Sleep(10 * time.Millisecond)
		}
		a.follow(context.Background(), id, line)
		a.reportTasks()
		a.record(Entry{Event: "later", Conversation: string(id), Text: line})
	}()
}

func (a *scripted) reportTasks(tasks ...Object) {
	event := Object{"message": Object{"subtype": session.ClaudeTasksEvent, "tasks": tasks}}
	_ = a.conn.Load().NotifyExtension(context.Background(), session.ClaudeEventMethod, event)
}

// spawn starts a command as clients do, outside the agent's process group, and never ends it.
func (*scripted) spawn(pipe string) {
	command := exec.Command("sh", "-c", `exec >"$0"; sleep 600 & wait`, pipe)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	_ = command.Start()
}

// flood sends chunks of one dot in a single write, faster than any client handles them.
func (a *scripted) flood(id acp.SessionId, count int) {
	notification := acp.SessionNotification{SessionId: id, Update: acp.UpdateAgentMessageText(".")}
	line := JSON(Object{"jsonrpc": "2.0", "method": acp.ClientMethodSessionUpdate, "params": notification})
	_, _ = os.Stdout.Write(bytes.Repeat(append(line, '\n'), count))
}

// ending is how a script's last line has the turn end, if it says.
func ending(script string) (response acp.PromptResponse, given bool, err error) {
	verb, rest, _ := strings.Cut(script[strings.LastIndex(script, "\n")+1:], " ")
	switch verb {
	case "end":
		return acp.PromptResponse{StopReason: acp.StopReason(rest)}, true, nil
	case "error":
		code, message, _ := strings.Cut(rest, " ")
		number, _ := strconv.Atoi(code)
		return response, true, acp.NewRequestError(number, message, nil)
	}
	return response, false, nil
}
