package headless

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

type geminiEvent struct {
	Type         string
	Conversation string `json:"session_id"`
	Role         string
	Content      string
	Tool         string `json:"tool_name"`
	Parameters   toolInput
	Message      string
	Status       string
	Error        struct{ Type, Message string }
	Stats        struct {
		Tokens int64 `json:"total_tokens"`
	}
}

func (gemini) read(line []byte, r *report) {
	var e geminiEvent
	_ = json.Unmarshal(line, &e) // A field of another type than expected spoils no other.

	switch {
	case e.Type == "init":
		r.conversation = e.Conversation
		r.pastHook = true
	case e.Type == "message" && e.Role == "assistant": // It comes in pieces.
		r.answered = true
		r.words += e.Content
	case e.Type == "tool_use":
		r.answered = true
		r.words = ""
		r.activity = e.Parameters.describe(e.Tool)
	case e.Type == "error":
		r.problem = e.Message
	case e.Type == "result":
		e.readResult(r)
	}
}

func (e geminiEvent) readResult(r *report) {
	r.final = true
	r.usage = Usage{Tokens: known(e.Stats.Tokens)}
	if e.Status == "success" {
		r.problem = ""
		return
	}

	r.problem = cmp.Or(e.Error.Message, r.problem, "no reason was given")
	switch e.Error.Type {
	case "TerminalQuotaError", "RetryableQuotaError":
		r.kind = Quota
	case "FatalAuthenticationError", "UnauthorizedError", "ForbiddenError":
		r.kind = Login
	case "ModelNotFoundError":
		r.kind = Broken
	}
}

// geminiStatus returns the HTTP status behind an error of Gemini CLI's, which it tells only on standard error, or 0.
func geminiStatus(problem, stderr string) int {
	fields := regexp.MustCompile(`\b(?:status|code): (\d{3})\b`).FindAllStringSubmatch(stderr, -1)
	if len(fields) == 0 || !strings.HasPrefix(problem, "[API Error") {
		return 0
	}
	status, _ := strconv.Atoi(fields[len(fields)-1][1]) // It is digits.
	return status
}
