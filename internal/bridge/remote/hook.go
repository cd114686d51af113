package remote

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"
)

// ExitWake is the exit code with which a background hook has Claude Code read its standard error.
const ExitWake = 2

// Hook ties an open Claude Code conversation to the bridge.
type Hook struct {
	RuntimeFile    string
	Stdout, Stderr io.Writer
}

type hookEvent struct {
	Name     string          `json:"hook_event_name"`
	Session  string          `json:"session_id"`
	Source   string          `json:"source"`
	Dir      string          `json:"cwd"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
}

func (e hookEvent) sessionID() string { return "claude-" + e.Session }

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
	case "SessionStart", "Stop":
		return h.listen(ctx, e)
	}
	return false, nil
}

// nameConversation tells the bridge who calls. The server cannot know: its process outlives conversations.
func (h Hook) nameConversation(e hookEvent) error {
	if tool, ours := strings.CutPrefix(e.Tool, "mcp__"+ServerName+"__"); !ours || !actsAsCaller(tool) {
		return nil
	}
	input := withSession(e.Input, e.sessionID())
	if strings.HasSuffix(e.Tool, "message_owner") {
		// It runs unasked, also under the guard, so it may not speak for another conversation.
		maps.Copy(input, withSession(nil, e.sessionID()))
	}
	type output struct {
		Event string                     `json:"hookEventName"`
		Input map[string]json.RawMessage `json:"updatedInput"`
	}
	return json.NewEncoder(h.Stdout).Encode(map[string]output{"hookSpecificOutput": {e.Name, input}})
}

// followPost has answers to a post on the wire come to this conversation, if a bridge watches the wire.
func (h Hook) followPost(ctx context.Context, e hookEvent) {
	var text string
	var post struct{ ID string }
	if json.Unmarshal(e.Response, &text) == nil && json.Unmarshal([]byte(text), &post) == nil && post.ID != "" {
		_ = Call(ctx, h.RuntimeFile, "wire_follow", map[string]string{"sessionId": e.sessionID(), "id": post.ID}, nil)
	}
}
