package bridgetest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/coder/acp-go-sdk"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/bridge/remote"
	"agentgram/internal/protocol"
)

const (
	agentArgument = "be-the-agent"
	// AgentpushArgument starts the test binary as an agentpush server on stdio.
	AgentpushArgument = "be-agentpush"
)

// Main becomes a stand-in if the test binary was started as one. Call it first in TestMain.
func Main() {
	switch {
	case len(os.Args) > 2 && os.Args[1] == agentArgument:
		a := &scripted{dir: os.Args[2], quirks: os.Args[3:]}
		a.mode.Store("bypassPermissions")
		conn := acp.NewAgentSideConnection(a, os.Stdout, os.Stdin)
		conn.SetLogger(slog.New(slog.DiscardHandler))
		a.conn.Store(conn)
		<-conn.Done()
	case len(os.Args) > 1 && os.Args[1] == AgentpushArgument:
		if os.Getenv("AGENTPUSH_KEY") == AgentpushKey {
			_ = new(Agentpush).server().Run(context.Background(), &sdk.StdioTransport{})
		}
	default:
		return
	}
	syscall.Exit(0) // os.Exit would linger for the race detector
}

type scripted struct {
	acp.Agent
	dir     string
	quirks  []string
	conn    atomic.Pointer[acp.AgentSideConnection]
	servers atomic.Value
	mode    atomic.Value
}

func (a *scripted) is(quirk string) bool { return slices.Contains(a.quirks, quirk) }

func (a *scripted) record(entry Entry) {
	entry.PID = os.Getpid()
	file, _ := os.OpenFile(filepath.Join(a.dir, "journal"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	defer file.Close()
	_, _ = file.Write(append(JSON(entry), '\n'))
}

func (a *scripted) Initialize(context.Context, acp.InitializeRequest) (acp.InitializeResponse, error) {
	can := acp.AgentCapabilities{LoadSession: true}
	can.McpCapabilities.Http = !a.is(StdioOnly)
	can.PromptCapabilities.Image = true
	if !a.is(LoadsOnly) && !a.is(ReplaysMuch) {
		can.SessionCapabilities.Resume = &acp.SessionResumeCapabilities{}
	}
	return acp.InitializeResponse{ProtocolVersion: acp.ProtocolVersionNumber, AgentCapabilities: can}, nil
}

func (a *scripted) open(
	event string,
	id acp.SessionId,
	cwd string,
	servers []acp.McpServer,
	meta acp.Meta,
) (*acp.SessionModeState, error) {
	switch {
	case a.is(LoggedOut):
		return nil, acp.NewAuthRequired(nil)
	case event != "new" && a.is(DiesRestoring):
		syscall.Exit(1)
	case event != "new" && a.is(RejectsRestore):
		return nil, acp.NewRequestError(-32002, "Resource not found", nil)
	}
	a.servers.Store(servers)
	a.record(Entry{Event: event, Conversation: string(id), Cwd: cwd, Servers: servers, Env: os.Environ(), Meta: meta})
	return &acp.SessionModeState{
		CurrentModeId:  "bypassPermissions",
		AvailableModes: []acp.SessionMode{{Id: "default", Name: "Default"}},
	}, nil
}

func (a *scripted) NewSession(_ context.Context, r acp.NewSessionRequest) (acp.NewSessionResponse, error) {
	id := acp.SessionId(rand.Text())
	modes, err := a.open("new", id, r.Cwd, r.McpServers, r.Meta)
	return acp.NewSessionResponse{SessionId: id, Modes: modes}, err
}

func (a *scripted) ResumeSession(_ context.Context, r acp.ResumeSessionRequest) (acp.ResumeSessionResponse, error) {
	modes, err := a.open("resume", r.SessionId, r.Cwd, r.McpServers, r.Meta)
	return acp.ResumeSessionResponse{Modes: modes}, err
}

func (a *scripted) LoadSession(ctx context.Context, r acp.LoadSessionRequest) (acp.LoadSessionResponse, error) {
	modes, err := a.open("load", r.SessionId, r.Cwd, r.McpServers, r.Meta)
	a.say(ctx, r.SessionId, "a replayed answer")
	if a.is(ReplaysMuch) {
		a.flood(r.SessionId, longReplay)
	}
	return acp.LoadSessionResponse{Modes: modes}, err
}

func (a *scripted) SetSessionMode(_ context.Context, r acp.SetSessionModeRequest) (acp.SetSessionModeResponse, error) {
	a.mode.Store(string(r.ModeId))
	return acp.SetSessionModeResponse{}, nil
}

func (*scripted) Cancel(context.Context, acp.CancelNotification) error { return nil }

func (a *scripted) say(ctx context.Context, id acp.SessionId, text string) {
	a.update(ctx, id, acp.UpdateAgentMessageText(text))
}

func (a *scripted) update(ctx context.Context, id acp.SessionId, update acp.SessionUpdate) {
	_ = a.conn.Load().SessionUpdate(ctx, acp.SessionNotification{SessionId: id, Update: update})
}

func (a *scripted) released(name string) bool {
	_, err := os.Stat(filepath.Join(a.dir, "released-"+name))
	return err == nil
}

func (a *scripted) Prompt(ctx context.Context, r acp.PromptRequest) (acp.PromptResponse, error) {
	id := r.SessionId
	text := r.Prompt[0].Text.Text
	a.record(Entry{
		Event:        "turn",
		Conversation: string(id),
		Text:         text,
		Images:       len(r.Prompt) - 1,
		Mode:         a.mode.Load().(string),
	})
	answered := a.follow(ctx, id, a.script(text))

	if ctx.Err() != nil {
		//nolint:nilerr // the protocol wants a result
		return acp.PromptResponse{StopReason: acp.StopReasonCancelled}, nil
	}
	if response, given, err := ending(a.script(text)); given {
		return response, err
	}
	if !answered {
		a.say(ctx, id, "echo: "+text)
	}
	a.record(Entry{Event: "done", Conversation: string(id), Text: text})
	return acp.PromptResponse{StopReason: acp.StopReasonEndTurn}, nil
}

// follow obeys the lines of a script, and reports whether any of them gave an answer.
func (a *scripted) follow(ctx context.Context, id acp.SessionId, script string) (answered bool) {
	for line := range strings.Lines(script) {
		verb, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		answered = answered || slices.Contains([]string{"say", "history", "ask", "tool", "form", "call", "flood"}, verb)

		switch verb {
		case "say":
			a.say(ctx, id, strings.ReplaceAll(rest, `\n`, "\n"))
		case "history":
			a.sayHistory(ctx, id)
		case "ask":
			allowed := a.ask(ctx, id, rest)
			if !allowed {
				return true
			}
		case "tool":
			a.useTool(ctx, id, rest)
		case "form":
			a.askForm(ctx, id, rest)
		case "call":
			a.say(ctx, id, a.call(ctx, strings.SplitN(rest, " ", 3)))
		case "send":
			a.call(ctx, []string{remote.ServerName, "transmit_message", string(JSON(Object{"text": rest}))})
		case "later":
			a.later(id, rest)
		case "spawn":
			a.spawn(rest)
		case "flood":
			count, _ := strconv.Atoi(rest)
			a.flood(id, count)
		case "wait":
			for !a.released(rest) && ctx.Err() == nil {
				time.Sleep(10 * time.Millisecond)
			}
		case "crash":
			if !a.released(rest) {
				fmt.Fprintln(os.Stderr, "out of cheese")
				syscall.Exit(1)
			}
		}
	}
	return answered
}

func (a *scripted) sayHistory(ctx context.Context, id acp.SessionId) {
	for _, turn := range journal(a.dir, "done") {
		if turn.Conversation == string(id) {
			a.say(ctx, id, "["+turn.Text+"]")
		}
	}
}

// script is what the first matching rule says to do, or else the turn itself.
func (a *scripted) script(text string) string {
	var rules []Rule
	stored, _ := os.ReadFile(filepath.Join(a.dir, "rules"))
	_ = json.Unmarshal(stored, &rules)
	for _, rule := range rules {
		pattern := regexp.MustCompile(rule.Match)
		if match := pattern.FindStringSubmatchIndex(text); match != nil {
			return string(pattern.ExpandString(nil, rule.Do, text, match))
		}
	}
	return text
}

// ask announces the call and then asks by its id alone, as real agents may.
func (a *scripted) ask(ctx context.Context, id acp.SessionId, title string) bool {
	call := acp.ToolCallId(rand.Text())
	a.update(ctx, id, acp.StartToolCall(call, "Run", acp.WithStartRawInput(Object{"command": title})))

	answer, _ := a.conn.Load().RequestPermission(ctx, acp.RequestPermissionRequest{
		SessionId: id, ToolCall: acp.ToolCallUpdate{ToolCallId: call},
		Options: []acp.PermissionOption{
			{OptionId: "always", Name: "Always", Kind: acp.PermissionOptionKindAllowAlways},
			{OptionId: "allowed", Name: "Yes", Kind: acp.PermissionOptionKindAllowOnce},
			{OptionId: "refused", Name: "No", Kind: acp.PermissionOptionKindRejectOnce},
		},
	})
	choice := "cancelled"
	if answer.Outcome.Selected != nil {
		choice = string(answer.Outcome.Selected.OptionId)
	}
	a.say(ctx, id, choice+" "+title+"\n")
	return choice == "allowed"
}

func (a *scripted) call(ctx context.Context, words []string) string {
	name := words[0]
	tool := words[1]
	arguments := json.RawMessage(words[2])

	for _, server := range a.servers.Load().([]acp.McpServer) {
		if s := server.Http; s != nil && s.Name == name {
			token := strings.TrimPrefix(s.Headers[0].Value, "Bearer ")
			conn := protocol.NewClient(s.Url, func() (string, error) { return token, nil })
			defer conn.Close()
			var result json.RawMessage
			if err := conn.Call(ctx, tool, arguments, &result); err != nil {
				return "failed: " + err.Error()
			}
			return string(result)
		}
		if s := server.Stdio; s != nil && s.Name == name {
			return callCommand(ctx, s, tool, arguments)
		}
	}
	return "failed: no server " + name
}

func callCommand(ctx context.Context, server *acp.McpServerStdio, tool string, arguments json.RawMessage) string {
	command := exec.Command(server.Command, server.Args...)
	command.Env = []string{"HOME=" + os.Getenv("HOME")}
	for _, variable := range server.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}

	client := sdk.NewClient(&sdk.Implementation{Name: "scripted"}, nil)
	session, err := client.Connect(ctx, &sdk.CommandTransport{Command: command}, nil)
	if err != nil {
		return "failed: " + err.Error()
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "failed: " + err.Error()
	}
	return result.Content[0].(*sdk.TextContent).Text
}
