package session

import (
	"context"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"
)

const maxAnswer = 200_000

// openTurn collects what an agent says during one turn.
type openTurn struct {
	ctx    context.Context
	permit Permit

	mu   sync.Mutex
	text strings.Builder
	// message is the id of the message that text ends with.
	message acp.MessageId
	// newParagraph is set when a tool call or another message has come since the last text.
	newParagraph bool
	calls        map[acp.ToolCallId]toolCall
}

func newOpenTurn(ctx context.Context, permit Permit) *openTurn {
	return &openTurn{ctx: ctx, permit: permit, calls: map[acp.ToolCallId]toolCall{}}
}

func (t *openTurn) hear(update acp.SessionUpdate) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if call := update.ToolCall; call != nil {
		t.newParagraph = true
		t.calls[call.ToolCallId] = toolCall{title: call.Title, input: call.RawInput, content: call.Content}
	}
	if change := update.ToolCallUpdate; change != nil {
		t.calls[change.ToolCallId] = t.calls[change.ToolCallId].with(change.Title, change.RawInput, change.Content)
	}

	chunk := update.AgentMessageChunk
	if chunk == nil || chunk.Content.Text == nil || t.text.Len() > maxAnswer {
		return
	}
	if chunk.MessageId != nil && *chunk.MessageId != t.message {
		t.message = *chunk.MessageId
		t.newParagraph = true
	}

	if t.newParagraph && t.text.Len() > 0 {
		t.text.WriteString("\n\n")
	}
	t.newParagraph = false
	t.text.WriteString(chunk.Content.Text.Text)
}

// request describes a call in full. The agent's request need repeat nothing that it has announced.
func (t *openTurn) request(call acp.ToolCallUpdate) Request {
	t.mu.Lock()
	defer t.mu.Unlock()

	return t.calls[call.ToolCallId].with(call.Title, call.RawInput, call.Content).request()
}

func (t *openTurn) answer() string {
	t.mu.Lock()
	defer t.mu.Unlock()

	text := t.text.String()
	if len(text) <= maxAnswer {
		return text
	}
	return strings.ToValidUTF8(text[:maxAnswer], "") + "\n\n[The rest of this answer is too long to send.]"
}
