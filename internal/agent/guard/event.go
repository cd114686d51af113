package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"agentgram/internal/agent/home"
)

const maxEventBytes = 64 << 20

// event is what a client sends its hook.
type event struct {
	Name         string          `json:"hook_event_name"`
	Conversation string          `json:"session_id"`
	Subagent     string          `json:"agent_id"`
	Transcript   string          `json:"transcript_path"`
	Dir          string          `json:"cwd"`
	Source       string          `json:"source"` // of a start: startup, clear, resume, fork or compact
	Tool         string          `json:"tool_name"`
	CallID       string          `json:"tool_use_id"`
	RawInput     json.RawMessage `json:"tool_input"`

	client Client
	input  arguments
}

func readEvent(client Client, stdin io.Reader) (event, error) {
	if client != Claude && client != Codex && client != Gemini {
		return event{}, fmt.Errorf("the client %q is none of claude, codex and gemini", client)
	}
	text, err := io.ReadAll(io.LimitReader(stdin, maxEventBytes))
	if err != nil {
		return event{}, err
	}

	e := event{client: client}
	if err := json.Unmarshal(home.TrimBOM(text), &e); err != nil {
		return event{}, fmt.Errorf("the hook's input is not an event: %w", err)
	}
	if e.Conversation == "" || e.Name == "" {
		return event{}, errors.New("the hook's input lacks session_id or hook_event_name")
	}

	// What is not an object has no arguments, and so no path or command to allow.
	if json.Unmarshal(e.RawInput, &e.input) != nil || e.input == nil {
		e.input = arguments{}
	}
	return e, nil
}

func (e event) tool() tool { return e.client.tool(e.Tool) }

// transcriptFrom returns nothing for a transcript that the client has not written yet.
func (e event) transcriptFrom(offset int64) []byte {
	text, _ := home.ReadFrom(e.Transcript, offset)
	return text
}

func fileSize(path string) (size int64, found bool) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, false
	}
	return info.Size(), true
}

// arguments are a tool's input. A map keeps names exact, where a struct would match FILE_PATH too.
type arguments map[string]json.RawMessage

// text returns "" for an argument that is absent or no string.
func (a arguments) text(name string) string {
	var value string
	_ = json.Unmarshal(a[name], &value)
	return value
}

func (a arguments) setText(name, value string) {
	a[name], _ = json.Marshal(value) // A string always can be.
}

// verdict is what the hook adds to an event that it lets pass.
type verdict struct {
	Event       string    `json:"hookEventName"`
	Decision    string    `json:"permissionDecision,omitempty"`
	Reason      string    `json:"permissionDecisionReason,omitempty"`
	Input       arguments `json:"updatedInput,omitempty"`
	GeminiInput arguments `json:"tool_input,omitempty"`
	Context     string    `json:"additionalContext,omitempty"`
}

// rewritten has the client go on with the event's input as it is now, and leaves approval to the client. Codex wants
// the word allow, but still applies its own rules to commands.
func (e event) rewritten() *verdict {
	switch e.client {
	case Gemini:
		return &verdict{Event: e.Name, GeminiInput: e.input}
	case Codex:
		return &verdict{Event: e.Name, Input: e.input, Decision: "allow"}
	}
	return &verdict{Event: e.Name, Input: e.input}
}

// ask has Claude Code ask its user, whatever its own rules allow. The other clients cannot be made to.
func (v *verdict) ask(reason string) *verdict {
	v.Decision = "ask"
	v.Reason = reason
	return v
}
