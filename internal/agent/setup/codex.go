package setup

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// CodexHookSettings turn Codex's hooks on, and turn off what no hook sees: web search, and typing into the terminal
// of a command that was allowed. The values are both JSON and TOML.
func CodexHookSettings() map[string]string {
	return map[string]string{
		"features.hooks":            `true`,
		"features.unified_exec_tty": `false`,
		"web_search":                `"disabled"`,
	}
}

// CodexHooks is the setting "hooks" for one run of Codex.
type CodexHooks struct {
	SessionStart []codexGroup          `json:"SessionStart" toml:"SessionStart"`
	PreToolUse   []codexGroup          `json:"PreToolUse"   toml:"PreToolUse"`
	State        map[string]CodexTrust `json:"state"        toml:"state"`
}

// CodexTrust is what Codex stores for a hook that its user has looked at.
type CodexTrust struct {
	Enabled bool   `json:"enabled"      toml:"enabled"`
	Hash    string `json:"trusted_hash" toml:"trusted_hash,omitempty"`
}

type codexGroup struct {
	Hooks []codexHandler `json:"hooks" toml:"hooks"`
}

// codexHandler has its fields in alphabetical order, as Codex has them when it hashes one.
type codexHandler struct {
	Async     bool   `json:"async"               toml:"async"`
	Command   string `json:"command"             toml:"command"`
	OnFailure string `json:"onFailure,omitempty" toml:"onFailure,omitempty"`
	Timeout   int    `json:"timeout"             toml:"timeout"`
	Type      string `json:"type"                toml:"type"`
}

// TrustedCodexHooks gives two hooks the hashes by which Codex trusts them. It skips any other hook in silence.
func TrustedCodexHooks(start, beforeTool Handler) CodexHooks {
	hooks := CodexHooks{State: map[string]CodexTrust{}}
	hooks.SessionStart = hooks.trust("session_start", start)
	hooks.PreToolUse = hooks.trust("pre_tool_use", beforeTool)
	return hooks
}

func (h CodexHooks) trust(event string, handler Handler) []codexGroup {
	const defaultTimeout = 600
	group := codexGroup{Hooks: []codexHandler{{
		Command:   handler.Command,
		OnFailure: handler.OnFailure,
		Timeout:   cmp.Or(handler.Timeout, defaultTimeout),
		Type:      "command",
	}}}

	var identity bytes.Buffer
	encoder := json.NewEncoder(&identity)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct { // It holds only strings, numbers and booleans.
		Event string `json:"event_name"`
		codexGroup
	}{event, group})

	hash := fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(identity.Bytes())))
	h.State["/<session-flags>/config.toml:"+event+":0:0"] = CodexTrust{Enabled: true, Hash: hash}
	return []codexGroup{group}
}
