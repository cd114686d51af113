package headless

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/setup"
	"agentgram/internal/protocol"
)

// claude is Claude Code.
type claude struct{}

// claudeTools leave out those that the guard would deny, and those that need a person.
const claudeTools = "Bash,Read,Write,Edit,NotebookEdit,Glob,Grep,Agent"

// claudeAccount is the part of the owner's settings that says which model to call, and how. The rest is not loaded:
// a hook or a plugin of the owner's, such as a formatter, would run the task's code outside the sandbox.
type claudeAccount struct {
	Model          string          `json:"model,omitempty"`
	ModelOverrides json.RawMessage `json:"modelOverrides,omitempty"`
	Effort         string          `json:"effortLevel,omitempty"`
	KeyHelper      string          `json:"apiKeyHelper,omitempty"`
	AWSRefresh     string          `json:"awsAuthRefresh,omitempty"`
	AWSExport      string          `json:"awsCredentialExport,omitempty"`
	GCPRefresh     string          `json:"gcpAuthRefresh,omitempty"`
}

// readClaudeAccount also returns the variables of the owner's settings. They can hold a key, so they go into the
// client's environment, and never into its arguments or a file.
func readClaudeAccount() (claudeAccount, []string, error) {
	var settings struct {
		claudeAccount
		Env map[string]any
	}
	if err := readSettings(filepath.Join(guard.Claude.SettingsDir(), "settings.json"), &settings); err != nil {
		return claudeAccount{}, nil, err
	}

	var env []string
	for name, value := range settings.Env {
		if number, isNumber := value.(float64); isNumber {
			value = strconv.FormatFloat(number, 'f', -1, 64)
		}
		env = append(env, fmt.Sprintf("%s=%v", name, value))
	}

	// The first two switch hooks off. With the third the client waits out a quota itself, which looks like a hang.
	env = append(env, "CLAUDE_CODE_SIMPLE=", "CLAUDE_CODE_SAFE_MODE=", "CLAUDE_CODE_RETRY_WATCHDOG=")
	return settings.claudeAccount, env, nil
}

// readSettings reads a JSON file that may have comments, and need not exist.
func readSettings(path string, settings any) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && strings.TrimSpace(string(text)) == "") {
		return nil
	}
	if err != nil {
		return err
	}

	text, err = hujson.Standardize(home.TrimBOM(text))
	if err != nil || json.Unmarshal(text, settings) != nil {
		return fmt.Errorf("%s does not hold valid settings", path) // The parser's error could quote a secret.
	}
	return nil
}

func (claude) login(ctx context.Context, program string) (Billing, error) {
	_, env, err := readClaudeAccount()
	if err != nil {
		return Billing{}, err
	}
	stdout, stderr, err := askClient(ctx, program, env, "auth", "status")

	var status struct {
		LoggedIn     bool
		APIProvider  string
		APIKeySource string
	}
	if json.Unmarshal([]byte(stdout), &status) != nil {
		err = cmp.Or(err, errors.New("it printed no status"))
		return Billing{}, fmt.Errorf("`claude auth status` failed: %w: %s", err, withoutSecrets(stderr))
	}
	if !status.LoggedIn {
		return Billing{}, &Fault{Kind: Login, Detail: "claude is not logged in: run `claude auth login`"}
	}

	// The status takes a gateway's token for a login.
	const gatewayToken = "ANTHROPIC_AUTH_TOKEN"
	setsToken := func(entry string) bool { return strings.HasPrefix(entry, gatewayToken+"=") }

	source := status.APIKeySource
	switch {
	case status.APIProvider != "" && status.APIProvider != "firstParty":
		source = status.APIProvider
	case os.Getenv(gatewayToken) != "", slices.ContainsFunc(env, setsToken):
		source = gatewayToken
	}
	return Billing{APIKey: source != "", Source: source}, nil
}

// stopSignal lets it save what the conversation has cost.
func (claude) stopSignal() syscall.Signal { return syscall.SIGTERM }

func (claude) invocation(l launch) (invocation, error) {
	account, env, err := readClaudeAccount()
	if err != nil {
		return invocation{}, err
	}

	settings := struct {
		claudeAccount
		setup.ClaudeHooks
		Memory bool `json:"autoMemoryEnabled"`
	}{claudeAccount: account, ClaudeHooks: setup.ClaudeHooks{Hooks: l.hooks}}

	// What runs in the background would still be at work after the result that ends the turn.
	env = append(env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1")

	args := []string{
		"--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json",
		"--setting-sources=", "--settings=" + string(protocol.Encode(settings)), "--strict-mcp-config",
		"--permission-mode=dontAsk", "--tools=" + claudeTools, "--disable-slash-commands",
	}
	if l.model != "" {
		args = append(args, "--model="+l.model)
	}
	if l.resume != "" {
		args = append(args, "--resume="+l.resume)
	}
	if l.maxCost > 0 {
		args = append(args, "--max-budget-usd="+strconv.FormatFloat(l.maxCost, 'f', -1, 64))
	}
	if l.trial {
		args = append(args, "--no-session-persistence")
	}
	return invocation{args: args, env: env, dir: l.worktree, stdin: claudeInput(l.prompt)}, nil
}

// claudeInput marks the prompt as composed by a program. Otherwise "@path" in it would read that file, and "/name"
// run that command, with no hook.
func claudeInput(prompt string) string {
	type message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	return string(protocol.Encode(struct {
		Type     string  `json:"type"`
		Message  message `json:"message"`
		Composed bool    `json:"client_composed"`
	}{"user", message{"user", prompt}, true})) + "\n"
}
