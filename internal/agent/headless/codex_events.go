package headless

import (
	"cmp"
	"encoding/json"
	"strings"
)

type codexEvent struct {
	Type         string
	Conversation string `json:"thread_id"`
	Message      string
	Error        struct{ Message string }
	Item         struct {
		Type, Text, Command string
		Changes             []struct{ Path string }
	}
	Usage struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

func (codex) read(line []byte, r *report) {
	var e codexEvent
	_ = json.Unmarshal(line, &e) // A field of another type than expected spoils no other.

	switch e.Type {
	case "thread.started":
		r.conversation = e.Conversation
	case "item.started", "item.completed":
		e.readItem(r)
	case "error": // It may be only a notice of reconnecting.
		r.problem = e.Message
	case "turn.failed":
		r.final = true
		r.problem = cmp.Or(e.Error.Message, r.problem, "no reason was given")
	case "turn.completed":
		r.final = true
		r.pastHook = true
		r.problem = ""
		r.total = Usage{Tokens: known(e.Usage.Input + e.Usage.Output)}
	}
}

func (e codexEvent) readItem(r *report) {
	if e.Item.Type == "error" { // a warning, which can come before any hook
		return
	}
	r.pastHook = true
	r.answered = true
	r.problem = ""

	switch {
	case e.Item.Type == "agent_message":
		r.words = e.Item.Text
	case e.Item.Type == "command_execution" && e.Type == "item.started":
		r.activity = "shell: " + innerCommand(e.Item.Command)
	case len(e.Item.Changes) > 0 && e.Type == "item.completed":
		r.activity = "apply_patch: " + baseName(e.Item.Changes[0].Path)
	}
}

// innerCommand is roughly what the model asked for, since Codex shows the command as the hook rewrote it.
func innerCommand(command string) string {
	_, inner, _ := strings.Cut(command, " -- bash -c ")
	return strings.Trim(cmp.Or(inner, command), `'"`)
}
