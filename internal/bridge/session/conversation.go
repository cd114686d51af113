package session

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/bridge/state"
	"agentgram/internal/version"
)

const (
	// startTimeout leaves time for npx to fetch an adapter.
	startTimeout   = 3 * time.Minute
	codeNeedsLogin = -32000
	// maxInlineImages keeps a prompt under the limits of models and of the protocol's lines.
	maxInlineImages = 3_500_000
)

var errCrashedReopening = errors.New("restore the conversation")

// open starts an agent and restores the session's conversation, or else begins a new one.
func open(ctx context.Context, launch Launch, session state.Session) (*process, error) {
	p, err := spawn(launch)
	if err != nil {
		launch.Close()
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err = p.open(ctx, launch, session)
	for _, check := range launch.Checks {
		if err == nil {
			err = check(ctx, p.conversation)
		}
	}
	if err != nil {
		p.close()
		if needsLogin(err) {
			err = fmt.Errorf("%s is not logged in; log in with its own command first: %w", session.Adapter, err)
		}
		return nil, err
	}
	return p, nil
}

func needsLogin(err error) bool {
	refusal, ok := errors.AsType[*acp.RequestError](err)
	return ok && refusal.Code == codeNeedsLogin
}

func (p *process) open(ctx context.Context, launch Launch, session state.Session) error {
	hello, err := p.conn.Initialize(ctx, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber,
		ClientInfo:      &acp.Implementation{Name: "agentgram", Version: version.String()},
	})
	if err != nil {
		return p.explain(err)
	}
	p.can = hello.AgentCapabilities
	request := acp.NewSessionRequest{Cwd: session.Cwd, McpServers: launch.Servers(p.can.McpCapabilities.Http), Meta: launch.Meta}
	if p.can.SessionCapabilities.AdditionalDirectories != nil && launch.FilesDir != "" {
		request.AdditionalDirectories = []string{launch.FilesDir}
	}

	modes, err := p.restore(ctx, acp.SessionId(session.Conversation), request)
	switch {
	case err == nil:
		p.conversation = session.Conversation
	case p.dead() || errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%w: %w", errCrashedReopening, p.explain(err))
	case needsLogin(err) || ctx.Err() != nil:
		return err
	default:
		created, err := p.conn.NewSession(ctx, request)
		if err != nil {
			return p.explain(err)
		}
		p.conversation, modes = string(created.SessionId), created.Modes
	}
	return p.explain(p.insistOnAsking(ctx, modes))
}

// restore tries to resume, then to load. Loading replays the history, which goes unheard
// because no turn is open.
func (p *process) restore(ctx context.Context, id acp.SessionId, r acp.NewSessionRequest) (*acp.SessionModeState, error) {
	err := errors.ErrUnsupported
	if id != "" && p.can.SessionCapabilities.Resume != nil {
		var resumed acp.ResumeSessionResponse
		resumed, err = p.conn.ResumeSession(ctx, acp.ResumeSessionRequest{
			SessionId: id, Cwd: r.Cwd, McpServers: r.McpServers, AdditionalDirectories: r.AdditionalDirectories, Meta: r.Meta,
		})
		if err == nil {
			return resumed.Modes, nil
		}
	}
	if id == "" || !p.can.LoadSession {
		return nil, err
	}
	loaded, err := p.conn.LoadSession(ctx, acp.LoadSessionRequest{
		SessionId: id, Cwd: r.Cwd, McpServers: r.McpServers, AdditionalDirectories: r.AdditionalDirectories, Meta: r.Meta,
	})
	return loaded.Modes, err
}

// insistOnAsking leaves any mode that the owner's settings chose, in which the agent might act
// without a request for the bridge to refuse.
func (p *process) insistOnAsking(ctx context.Context, modes *acp.SessionModeState) error {
	if modes == nil {
		return nil
	}
	for _, asking := range []acp.SessionModeId{"default", "read-only"} {
		if modes.CurrentModeId == asking {
			return nil
		}
		if slices.ContainsFunc(modes.AvailableModes, func(m acp.SessionMode) bool { return m.Id == asking }) {
			_, err := p.conn.SetSessionMode(ctx, acp.SetSessionModeRequest{SessionId: acp.SessionId(p.conversation), ModeId: asking})
			return err
		}
	}
	return nil
}

// prompt runs one turn and returns the agent's answer.
func (p *process) prompt(ctx context.Context, prompt Prompt, permit func(context.Context, Request) bool) (string, error) {
	blocks := []acp.ContentBlock{acp.TextBlock(prompt.Text)}
	room := int64(maxInlineImages)
	for _, file := range prompt.Files {
		info, err := os.Stat(file.Path)
		if err != nil || info.Size() > room || !p.can.PromptCapabilities.Image ||
			!slices.Contains([]string{"image/jpeg", "image/png", "image/gif", "image/webp"}, file.MIME) {
			continue
		}
		if data, err := os.ReadFile(file.Path); err == nil {
			room -= info.Size()
			blocks = append(blocks, acp.ImageBlock(base64.StdEncoding.EncodeToString(data), file.MIME))
		}
	}
	turn := &openTurn{ctx: ctx, permit: permit, calls: map[acp.ToolCallId]Request{}}
	p.client.turn.Store(turn)
	defer p.client.turn.Store(nil)
	// A write to an agent that has stopped reading heeds no context. The delay lets the cancellation through.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, func() { p.stdin.Close() }) })()
	if _, err := p.conn.Prompt(ctx, acp.PromptRequest{SessionId: acp.SessionId(p.conversation), Prompt: blocks}); err != nil {
		return "", p.explain(err)
	}
	return turn.text(), ctx.Err()
}
