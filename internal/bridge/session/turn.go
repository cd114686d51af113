package session

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"
)

const maxAnswer = 200_000

// openTurn collects what an agent says and does from one prompt to the next. That includes what
// comes after the turn's end, from work that it left running.
type openTurn struct {
	// ctx ends when the session is stopped.
	ctx     context.Context
	permit  Permit
	started time.Time

	mu sync.Mutex
	// text has not been taken yet. said is the latest paragraph, taken or not.
	text strings.Builder
	said strings.Builder
	// message is the id of the message that text ends with.
	message acp.MessageId
	// newParagraph is set when a tool call or another message has come since the last text.
	newParagraph bool

	calls     map[acp.ToolCallId]toolCall
	running   []acp.ToolCallId
	callCount int
}

func newOpenTurn(ctx context.Context, permit Permit, started time.Time) *openTurn {
	return &openTurn{ctx: ctx, permit: permit, started: started, calls: map[acp.ToolCallId]toolCall{}}
}

func (t *openTurn) hear(update acp.SessionUpdate) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if call := update.ToolCall; call != nil {
		t.newParagraph = true
		t.callCount++
		t.running = append(t.running, call.ToolCallId)
		t.calls[call.ToolCallId] = toolCall{title: call.Title, input: call.RawInput, content: call.Content}
		t.noteStatus(call.ToolCallId, call.Status)
	}
	if change := update.ToolCallUpdate; change != nil {
		t.calls[change.ToolCallId] = t.calls[change.ToolCallId].with(change.Title, change.RawInput, change.Content)
		status, _ := change.Status.Value()
		t.noteStatus(change.ToolCallId, status)
	}

	chunk := update.AgentMessageChunk
	if chunk == nil || chunk.Content.Text == nil || t.text.Len() > maxAnswer {
		return
	}
	if chunk.MessageId != nil && *chunk.MessageId != t.message {
		t.message = *chunk.MessageId
		t.newParagraph = true
	}
	t.write(chunk.Content.Text.Text)
}

func (t *openTurn) write(text string) {
	if t.newParagraph || t.text.Len() == 0 {
		t.said.Reset()
	}
	if t.newParagraph && t.text.Len() > 0 {
		t.text.WriteString("\n\n")
	}

	t.newParagraph = false
	t.text.WriteString(text)
	t.said.WriteString(text)
}

// request describes a call in full. The agent's request need repeat nothing that it has announced.
func (t *openTurn) request(call acp.ToolCallUpdate) Request {
	t.mu.Lock()
	defer t.mu.Unlock()

	return t.calls[call.ToolCallId].with(call.Title, call.RawInput, call.Content).request()
}

func (t *openTurn) hasText() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Len() > 0
}

// takeText returns what the agent has written since it was last called.
func (t *openTurn) takeText() string {
	t.mu.Lock()
	defer t.mu.Unlock()

	text := t.text.String()
	t.text.Reset()
	if len(text) <= maxAnswer {
		return text
	}
	return strings.ToValidUTF8(text[:maxAnswer], "") + "\n\n[The rest of this answer is too long to send.]"
}
