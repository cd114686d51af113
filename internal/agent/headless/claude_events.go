package headless

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

type claudeEvent struct {
	Type         string
	Subtype      string
	Conversation string `json:"session_id"`
	Subagent     string `json:"parent_tool_use_id"`

	// Of an assistant event. With Error, the client made the message up.
	Error   string
	Message struct {
		Content []struct {
			Type, Text, Name string
			Input            toolInput
		}
	}

	RateLimit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	// Of a result.
	IsError bool `json:"is_error"`
	Result  string
	Errors  []string
	Status  int     `json:"api_error_status"`
	Cost    float64 `json:"total_cost_usd"`
	Models  map[string]struct {
		InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	} `json:"modelUsage"`
}

// toolInput is what is worth showing of a tool's arguments, in Claude Code and Gemini CLI.
type toolInput struct {
	Command string
	Pattern string
	Path    string `json:"file_path"`
}

func (i toolInput) describe(tool string) string {
	return strings.TrimSuffix(tool+": "+cmp.Or(i.Command, i.Pattern, baseName(i.Path)), ": ")
}

func baseName(path string) string { return path[strings.LastIndex(path, "/")+1:] }

func (claude) read(line []byte, r *report) {
	var e claudeEvent
	_ = json.Unmarshal(line, &e) // A field of another type than expected spoils no other.
	r.conversation = cmp.Or(e.Conversation, r.conversation)

	switch e.Type {
	case "system":
		// A background command that ends after a result starts another round.
		if e.Subtype == "init" {
			r.pastHook = true
			r.final = false
		}
	case "assistant":
		e.readMessage(r)
	case "rate_limit_event":
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			r.until = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "result":
		e.readResult(r)
	}
}

func (e claudeEvent) readMessage(r *report) {
	r.pastHook = true
	r.kind = claudeKind(e.Error)
	if e.Error != "" {
		return
	}

	r.answered = true
	for _, block := range e.Message.Content {
		if block.Type == "tool_use" {
			r.activity = block.Input.describe(block.Name)
		}
		if block.Type == "text" && e.Subagent == "" {
			r.words = block.Text
		}
	}
}

func (e claudeEvent) readResult(r *report) {
	var tokens int64
	for _, used := range e.Models {
		tokens += used.InputTokens + used.OutputTokens + used.CacheReadInputTokens + used.CacheCreationInputTokens
	}
	r.total = Usage{Tokens: known(tokens), CostUSD: known(e.Cost)}
	r.final = true
	r.overBudget = e.Subtype == "error_max_budget_usd"
	r.problem = ""

	// An error of the model's server has the subtype "success".
	if !e.IsError && e.Subtype == "success" {
		r.words = e.Result
		return
	}
	r.problem = cmp.Or(e.Result, strings.Join(e.Errors, "\n"), e.Subtype, "no reason was given")
	r.kind = cmp.Or(statusKind(e.Status), r.kind)
}

func claudeKind(name string) Kind {
	switch name {
	case "authentication_failed", "oauth_org_not_allowed":
		return Login
	case "billing_error", "rate_limit":
		return Quota
	case "server_error", "overloaded":
		return Network
	case "model_not_found":
		return Broken
	}
	return ""
}
