package headless

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/setup"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
)

// gemini is Gemini CLI. It starts in the private folder: that is the one place for settings of a single run, and in
// the worktree it would load a task's .env file into its own environment.
type gemini struct{}

// geminiOwner is the part of the owner's settings that says who pays, or that has to be switched off.
type geminiOwner struct {
	Security struct{ Auth struct{ SelectedType string } }
	Hooks    map[string]geminiGroups
}

// geminiGroups are an event's hooks. Older settings have other values among the events.
type geminiGroups []setup.HookGroup

func (g *geminiGroups) UnmarshalJSON(text []byte) error {
	_ = json.Unmarshal(text, (*[]setup.HookGroup)(g))
	return nil
}

func readGeminiOwner() (owner geminiOwner, err error) {
	err = readSettings(filepath.Join(guard.Gemini.SettingsDir(), "settings.json"), &owner)
	return owner, err
}

// login leaves it to the trial to find that there is none, since Gemini CLI has no command that tells.
func (gemini) login(context.Context, string) (Billing, error) {
	owner, err := readGeminiOwner()
	method := owner.Security.Auth.SelectedType
	if method == "" && os.Getenv("GOOGLE_GENAI_USE_GCA") == "true" {
		return Billing{}, err
	}
	if method == "oauth-personal" {
		return Billing{}, err
	}
	return Billing{APIKey: true, Source: method}, err
}

// geminiSettings take precedence over the owner's.
type geminiSettings struct {
	Hooks       map[string][]setup.HookGroup `json:"hooks"`
	HooksConfig struct {
		Enabled  bool     `json:"enabled"`
		Disabled []string `json:"disabled,omitempty"`
	} `json:"hooksConfig"`
	Tools struct {
		Allowed   []string `json:"allowed"`
		Sandbox   bool     `json:"sandbox"`
		Discovery string   `json:"discoveryCommand"`
	} `json:"tools"`
}

// geminiHookName keeps our hooks on when the same ones in the owner's settings are switched off.
const geminiHookName = "agentgram-headless-guard"

func newGeminiSettings(l launch, owner geminiOwner) geminiSettings {
	settings := geminiSettings{Hooks: l.hooks}
	settings.HooksConfig.Enabled = true
	settings.Tools.Allowed = []string{"run_shell_command(" + guard.Quote(guard.ExecWords(l.self)...) + ")"}

	for _, groups := range settings.Hooks {
		groups[0].Hooks[0].Name = geminiHookName
	}

	// A hook of the owner's, such as a formatter, would run the task's code outside the sandbox.
	for _, groups := range owner.Hooks {
		for _, group := range groups {
			for _, hook := range group.Hooks {
				settings.HooksConfig.Disabled = append(settings.HooksConfig.Disabled, cmp.Or(hook.Name, hook.Command))
			}
		}
	}
	return settings
}

// stopSignal gives it no time to tidy up, in which it would delete the unfinished turn from its conversation.
func (gemini) stopSignal() syscall.Signal { return syscall.SIGKILL }

func (gemini) invocation(l launch) (invocation, error) {
	owner, err := readGeminiOwner()
	if err != nil {
		return invocation{}, err
	}
	dir := filepath.Join(l.private, ".gemini")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return invocation{}, err
	}
	settings := protocol.Encode(newGeminiSettings(l, owner))
	if err := os.WriteFile(filepath.Join(dir, "settings.json"), settings, 0o600); err != nil {
		return invocation{}, err
	}

	args := []string{
		"--output-format=stream-json", "--approval-mode=auto_edit",
		"--extensions=none", "--allowed-mcp-server-names=" + rand.Text(),
	}

	// It reads the instructions of each folder that it is given, and a command may have linked those to a file of the
	// owner's. Beside such a file the guard refuses the file tools anyway, and the shell still works.
	if !worktree.HasInstructions(l.worktree) {
		args = append(args, "--include-directories="+l.worktree)
	}
	if l.model != "" {
		args = append(args, "--model="+l.model)
	}
	if l.resume != "" {
		args = append(args, "--resume="+l.resume)
	}
	env := []string{"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_SANDBOX=false", "NO_BROWSER=true"}
	return invocation{args: args, env: env, dir: l.private, stdin: geminiInput(l.briefing + "\n\n" + l.prompt)}, nil
}

// geminiInput keeps "@path" in a prompt from reading that file, with no hook. Gemini CLI has only a backslash for
// that, and shows it to the model.
func geminiInput(prompt string) string {
	if !strings.Contains(prompt, "@") {
		return prompt
	}
	return "Below, one backslash was put before each at sign. Read the text without it.\n\n" +
		strings.ReplaceAll(prompt, "@", `\@`)
}
