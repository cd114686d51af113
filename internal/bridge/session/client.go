package session

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/coder/acp-go-sdk"
)

const maxAnswer = 200_000

// client is our end of the protocol. Outside a turn it hears nothing and permits nothing.
type client struct {
	turn     atomic.Pointer[openTurn]
	approved func(callID string) bool
}

type openTurn struct {
	ctx    context.Context
	permit func(context.Context, Request) bool

	mu      sync.Mutex
	answer  strings.Builder
	message acp.MessageId
	paused  bool
	calls   map[acp.ToolCallId]Request
}

func (t *openTurn) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.answer.Len() > maxAnswer {
		return strings.ToValidUTF8(t.answer.String()[:maxAnswer], "") + "\n\n[The rest of this answer is too long to send.]"
	}
	return t.answer.String()
}

func (c *client) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	t := c.turn.Load()
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if call := n.Update.ToolCall; call != nil {
		t.paused, t.calls[call.ToolCallId] = true, Request{Title: call.Title, Input: call.RawInput}
	}
	if update := n.Update.ToolCallUpdate; update != nil {
		t.calls[update.ToolCallId] = amend(t.calls[update.ToolCallId], update.Title, update.RawInput)
	}
	chunk := n.Update.AgentMessageChunk
	if chunk == nil || chunk.Content.Text == nil || t.answer.Len() > maxAnswer {
		return nil
	}
	if chunk.MessageId != nil && *chunk.MessageId != t.message {
		t.message, t.paused = *chunk.MessageId, true
	}
	if t.paused && t.answer.Len() > 0 {
		t.answer.WriteString("\n\n")
	}
	t.paused = false
	t.answer.WriteString(chunk.Content.Text.Text)
	return nil
}

// amend applies an update to a tool call: a request may repeat none of what was announced.
func amend[JSON ~[]byte](request Request, title acp.Patch[string], input acp.Patch[JSON]) Request {
	newTitle, _ := title.Value()
	request.Title = cmp.Or(newTitle, request.Title)
	if newInput, ok := input.Value(); ok {
		request.Input = newInput
	}
	return request
}

// RequestPermission never picks an "always" option, which would outlast the decision.
func (c *client) RequestPermission(ctx context.Context, r acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	response := acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}
	t := c.turn.Load()
	if t == nil {
		return response, nil
	}
	t.mu.Lock()
	request := amend(t.calls[r.ToolCall.ToolCallId], r.ToolCall.Title, r.ToolCall.RawInput)
	t.mu.Unlock()

	kind := acp.PermissionOptionKindRejectOnce
	if (c.approved != nil && c.approved(string(r.ToolCall.ToolCallId))) || c.permit(ctx, request) {
		kind = acp.PermissionOptionKindAllowOnce
	}
	if at := slices.IndexFunc(r.Options, func(o acp.PermissionOption) bool { return o.Kind == kind }); at >= 0 && t.ctx.Err() == nil {
		response.Outcome = acp.NewRequestPermissionOutcomeSelected(r.Options[at].OptionId)
	}
	return response, nil
}

func (c *client) permit(ctx context.Context, request Request) bool {
	t := c.turn.Load()
	if t == nil {
		return false
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	return t.permit(ctx, request) && t.ctx.Err() == nil
}

// The bridge advertises no files, terminals or forms.

func (*client) ReadTextFile(context.Context, acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error) {
	return acp.ReadTextFileResponse{}, acp.NewMethodNotFound(acp.ClientMethodFsReadTextFile)
}

func (*client) WriteTextFile(context.Context, acp.WriteTextFileRequest) (acp.WriteTextFileResponse, error) {
	return acp.WriteTextFileResponse{}, acp.NewMethodNotFound(acp.ClientMethodFsWriteTextFile)
}

func (*client) CreateTerminal(context.Context, acp.CreateTerminalRequest) (acp.CreateTerminalResponse, error) {
	return acp.CreateTerminalResponse{}, acp.NewMethodNotFound(acp.ClientMethodTerminalCreate)
}

func (*client) KillTerminal(context.Context, acp.KillTerminalRequest) (acp.KillTerminalResponse, error) {
	return acp.KillTerminalResponse{}, acp.NewMethodNotFound(acp.ClientMethodTerminalKill)
}

func (*client) TerminalOutput(context.Context, acp.TerminalOutputRequest) (acp.TerminalOutputResponse, error) {
	return acp.TerminalOutputResponse{}, acp.NewMethodNotFound(acp.ClientMethodTerminalOutput)
}

func (*client) ReleaseTerminal(context.Context, acp.ReleaseTerminalRequest) (acp.ReleaseTerminalResponse, error) {
	return acp.ReleaseTerminalResponse{}, acp.NewMethodNotFound(acp.ClientMethodTerminalRelease)
}

func (*client) WaitForTerminalExit(context.Context, acp.WaitForTerminalExitRequest) (acp.WaitForTerminalExitResponse, error) {
	return acp.WaitForTerminalExitResponse{}, acp.NewMethodNotFound(acp.ClientMethodTerminalWaitForExit)
}

func (*client) CreateElicitation(context.Context, acp.CreateElicitationRequest) (acp.CreateElicitationResponse, error) {
	return acp.CreateElicitationResponse{}, acp.NewMethodNotFound(acp.ClientMethodElicitationCreate)
}

func (*client) CompleteElicitation(context.Context, acp.CompleteElicitationNotification) error {
	return nil
}
