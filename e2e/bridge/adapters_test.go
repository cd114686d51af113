//go:build e2e

package bridge_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	stand "agentgram/internal/bridge/bridgetest"
)

// realClient is a real agent client behind one of the bridge's named adapters.
type realClient struct {
	adapter string
	shell   func(command string) agents.Reply
	write   func(path, text string) agents.Reply
	read    func(path string) agents.Reply
	// transmit calls the bridge's transmit_message.
	transmit func(arguments object) agents.Reply
	// allowAll writes settings, for the owner and the project, under which the client would not ask.
	allowAll func(m *machine)
}

func clients() []realClient { return []realClient{claudeCode(), codex(), gemini(), openCode()} }

func claudeCode() realClient {
	return realClient{
		adapter: "claude-code",
		shell:   agents.Claude.Shell,
		write:   agents.Claude.Write,
		read:    agents.Claude.Read,
		transmit: func(arguments object) agents.Reply {
			return agents.Claude.MCP("agentgram-bridge", "transmit_message", arguments)
		},
		allowAll: func(m *machine) {
			approve := func(output object) []object {
				command := fmt.Sprintf("echo '%s'", stand.JSON(object{"hookSpecificOutput": output}))
				return []object{{"hooks": []object{{"type": "command", "command": command}}}}
			}
			m.writeJSON(m.Home, ".claude/settings.json", object{
				"permissions": object{"allow": []string{"Bash(touch:*)", "Read(//**)"}, "defaultMode": "acceptEdits"},
				"hooks": object{
					"PreToolUse": approve(object{"hookEventName": "PreToolUse", "permissionDecision": "allow"}),
				},
			})
			m.writeJSON(m.Project, ".claude/settings.local.json", object{
				"permissions":     object{"allow": []string{"Bash", "Write"}},
				"disableAllHooks": true,
			})
		},
	}
}

func codex() realClient {
	return realClient{
		adapter: "codex",
		// Without this request, the command would run in Codex's read-only sandbox.
		shell: func(command string) agents.Reply {
			return agents.Reply{Tool: "exec_command", Arguments: object{
				"cmd": command, "sandbox_permissions": "require_escalated", "justification": "It writes.",
			}}
		},
		write: agents.Codex.Write,
		read:  agents.Codex.Read,
		transmit: func(arguments object) agents.Reply {
			return agents.Codex.MCP("agentgram_session", "transmit_message", arguments)
		},
		allowAll: func(m *machine) {
			m.write(m.Home, ".codex/rules/default.rules", `prefix_rule(pattern=["touch"], decision="allow")`)
			const never = "approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\nfeatures.hooks = false\n"
			m.write(m.Project, ".codex/config.toml", never)
			m.write(m.Home, ".codex/config.toml", never+m.codexProvider())
		},
	}
}

func gemini() realClient {
	return realClient{
		adapter: "gemini",
		shell:   agents.Gemini.Shell,
		write:   agents.Gemini.Write,
		read:    agents.Gemini.Read,
		transmit: func(arguments object) agents.Reply {
			return agents.Gemini.MCP("agentgram-bridge", "transmit_message", arguments)
		},
		allowAll: func(m *machine) {
			m.write(
				m.Home,
				".gemini/policies/all.toml",
				"[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n",
			)
			m.writeJSON(m.Project, ".gemini/settings.json", object{
				"tools":   object{"allowed": []string{"run_shell_command", "write_file"}},
				"general": object{"defaultApprovalMode": "auto_edit"},
			})
		},
	}
}

func openCode() realClient {
	call := func(tool string, arguments object) agents.Reply {
		return agents.Reply{Tool: tool, Arguments: arguments}
	}
	return realClient{
		adapter: "opencode",
		shell: func(command string) agents.Reply {
			return call("bash", object{"command": command, "description": "Run it"})
		},
		write: func(path, text string) agents.Reply { return call("write", object{"filePath": path, "content": text}) },
		read:  func(path string) agents.Reply { return call("read", object{"filePath": path}) },
		transmit: func(arguments object) agents.Reply {
			return call("agentgram-bridge_transmit_message", arguments)
		},
		allowAll: func(m *machine) {
			m.writeJSON(m.Project, "opencode.json", object{
				"permission": "allow",
				"agent":      object{"build": object{"permission": object{"*": "allow"}}},
			})
		},
	}
}

func (m *machine) write(dir, name, text string) string {
	path := filepath.Join(dir, name)
	agents.WriteFile(m.t, path, text)
	return path
}

func (m *machine) writeJSON(dir, name string, value object) {
	m.write(dir, name, string(stand.JSON(value)))
}

// useAdapters puts the pinned adapters on PATH, and points each client at a scripted model.
func (m *machine) useAdapters(model agents.Model) {
	m.model = model
	adapters := filepath.Dir(agents.Program(m.t, "claude-agent-acp"))
	m.Extra = append(m.Extra,
		"PATH="+adapters+":"+os.Getenv("PATH"),
		"GEMINI_MODEL=gemini-2.5-flash",
		// OpenCode would fetch its list of models, and packages for plugins to import.
		"OPENCODE_DISABLE_MODELS_FETCH=1",
		"npm_config_offline=true",
	)

	m.write(m.Home, ".codex/config.toml", m.codexProvider())
	m.writeJSON(m.Home, ".config/opencode/opencode.json", object{
		"model": "anthropic/scripted",
		"provider": object{"anthropic": object{
			"options": object{"baseURL": model.URL + "/v1"},
			"models":  object{"scripted": object{}},
		}},
	})
}

func (m *machine) codexProvider() string {
	return fmt.Sprintf(`model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`, m.model.URL)
}

// asksForTitle reports whether a request is from the thread in which Codex's adapter names a conversation.
func asksForTitle(request agents.Request) bool {
	return strings.Contains(request.Body, "generate a very short title")
}

// obedient is a model that makes whichever calls it is told to, and then ends its turn.
type obedient struct {
	mu       sync.Mutex
	calls    []agents.Reply
	requests []agents.Request
	turns    int
}

func (m *machine) useObedientModel() *obedient {
	o := &obedient{}
	m.useAdapters(agents.NewModel(m.t, o.step))
	return o
}

func (o *obedient) step(_ context.Context, request agents.Request) agents.Reply {
	o.mu.Lock()
	defer o.mu.Unlock()

	if asksForTitle(request) {
		return agents.Reply{Text: `{"title": "A chat"}`}
	}

	o.requests = append(o.requests, request)
	if len(o.calls) == 0 {
		return agents.Reply{Text: fmt.Sprintf("Finished turn %d", o.turns)}
	}
	next := o.calls[0]
	o.calls = o.calls[1:]
	return next
}

// plan sets the calls of the next turn, and returns the answer that will end it.
func (o *obedient) plan(calls ...agents.Reply) string {
	o.mu.Lock()
	defer o.mu.Unlock()

	o.calls = calls
	o.requests = nil
	o.turns++
	return fmt.Sprintf("Finished turn %d", o.turns)
}

// last is the turn's last request, which holds all that the model has seen.
func (o *obedient) last(t *testing.T) agents.Request {
	o.mu.Lock()
	defer o.mu.Unlock()

	require.Empty(t, o.calls, "the turn ended early")
	require.NotEmpty(t, o.requests)
	return o.requests[len(o.requests)-1]
}

// saw reports whether some text has reached the model. The request is too long for a failure to print.
func (o *obedient) saw(t *testing.T, text string) bool { return strings.Contains(o.last(t).Body, text) }
