package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"agentgram/internal/clock"
	"agentgram/internal/protocol"
)

// ExitWake is the exit code with which a background hook has Claude Code read its standard error.
const ExitWake = 2

// maxAnswer is the most bytes that one message to a chat can hold.
const maxAnswer = 200_000

// Hook ties an open Claude Code conversation to the bridge.
type Hook struct {
	RuntimeFile    string
	Stdout, Stderr io.Writer
	Clock          clock.Clock
}

type hookEvent struct {
	Name     string          `json:"hook_event_name"`
	Session  string          `json:"session_id"`
	Source   string          `json:"source"`
	Dir      string          `json:"cwd"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
	// Answer is the text that a turn ended with, and Error the kind of failure that ended it.
	Answer string `json:"last_assistant_message"`
	Error  string `json:"error"`
	// Message is the text of a notification.
	Message string `json:"message"`
}

func (e hookEvent) sessionID() string { return "claude-" + e.Session }

func (e hookEvent) endsTurn() bool { return e.Name == "Stop" || e.Name == "StopFailure" }

// lastWords are what the sender of a turn's messages gets, if the conversation sent them nothing.
func (e hookEvent) lastWords() string {
	if e.Name == "StopFailure" {
		return "The agent could not handle that message: " + cmp.Or(e.Answer, e.Error)
	}
	if len(e.Answer) > maxAnswer {
		return strings.ToValidUTF8(e.Answer[:maxAnswer], "") + "\n\n[The rest of this answer is too long to send.]"
	}
	return e.Answer
}

// Run answers one event, and reports whether it wrote messages that should wake the conversation.
func (h Hook) Run(ctx context.Context, stdin io.Reader) (wake bool, err error) {
	var e hookEvent
	if err := json.NewDecoder(stdin).Decode(&e); err != nil || e.Session == "" {
		return false, errors.New("the hook's input is not an event of Claude Code")
	}
	if InSession() {
		return false, nil
	}

	switch e.Name {
	case "PreToolUse":
		return false, h.nameConversation(e)
	case "PostToolUse":
		h.followPost(ctx, e)
	case "Notification":
		// With no bridge running there is nobody to tell.
		_ = Call(ctx, h.RuntimeFile, "inbound_prompted", PromptedArgs{SessionID: e.sessionID(), Prompt: e.Message}, nil)
	case "SessionStart", "Stop", "StopFailure":
		return h.listen(ctx, e)
	}
	return false, nil
}

// hookOutput has Claude Code call a tool with other arguments.
type hookOutput struct {
	Specific struct {
		Event string          `json:"hookEventName"`
		Input protocol.Fields `json:"updatedInput"`
	} `json:"hookSpecificOutput"`
}

// nameConversation tells the bridge who calls. The server cannot know: its process outlives conversations.
func (h Hook) nameConversation(e hookEvent) error {
	tool, ours := strings.CutPrefix(e.Tool, "mcp__"+ServerName+"__")
	if !ours || !actsAsCaller(tool) {
		return nil
	}

	input, err := protocol.ParseFields(e.Input)
	if err != nil {
		input = protocol.Fields{}
	}
	// It runs unasked, also under the guard, so it may not speak for another conversation.
	if tool == "message_owner" {
		delete(input, "sessionId")
	}
	fillSession(input, e.sessionID())

	var output hookOutput
	output.Specific.Event = e.Name
	output.Specific.Input = input
	return json.NewEncoder(h.Stdout).Encode(output)
}

// followPost has answers to a post on the wire come to this conversation, if a bridge watches the wire.
func (h Hook) followPost(ctx context.Context, e hookEvent) {
	// The tool's JSON arrives inside a string.
	var text string
	_ = json.Unmarshal(e.Response, &text)

	var receipt protocol.Receipt
	if err := json.Unmarshal([]byte(text), &receipt); err != nil || receipt.ID == 0 {
		return
	}
	_ = Call(ctx, h.RuntimeFile, "wire_follow", FollowArgs{SessionID: e.sessionID(), ID: receipt.ID.String()}, nil)
}
