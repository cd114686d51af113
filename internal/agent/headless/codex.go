package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/setup"
)

// codex is Codex CLI.
type codex struct{}

// codexSettings are the parts of the owner's settings that say who pays, or that have to be switched off.
type codexSettings struct {
	Provider  string `toml:"model_provider"`
	Providers map[string]struct {
		KeyVariable string `toml:"env_key"`
		NeedsLogin  bool   `toml:"requires_openai_auth"`
	} `toml:"model_providers"`
	Servers map[string]struct{} `toml:"mcp_servers"`
	Hooks   struct{ State map[string]struct{} }
}

func readCodexSettings() (codexSettings, error) {
	var settings codexSettings
	path := filepath.Join(guard.Codex.SettingsDir(), "config.toml")
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return settings, err
	}
	if toml.Unmarshal(text, &settings) != nil {
		return settings, fmt.Errorf("%s does not hold valid settings", path) // The parser's error could quote a secret.
	}
	return settings, nil
}

func (codex) login(ctx context.Context, program string) (Billing, error) {
	settings, err := readCodexSettings()
	if err != nil {
		return Billing{}, err
	}

	provider := settings.Providers[settings.Provider]
	switch {
	case provider.KeyVariable != "" && os.Getenv(provider.KeyVariable) == "":
		return Billing{}, &Fault{Kind: Login, Detail: "codex needs " + provider.KeyVariable + ", which is not set"}
	case cmp.Or(settings.Provider, "openai") != "openai" && !provider.NeedsLogin:
		return Billing{APIKey: true, Source: cmp.Or(provider.KeyVariable, settings.Provider)}, nil
	case os.Getenv("CODEX_API_KEY") != "":
		return Billing{APIKey: true, Source: "CODEX_API_KEY"}, nil
	}

	// What it prints shows a part of the key.
	stdout, stderr, err := askClient(ctx, program, nil, "login", "status")
	status := stdout + stderr
	switch {
	case strings.Contains(status, "Not logged in"):
		return Billing{}, &Fault{Kind: Login, Detail: "codex is not logged in: run `codex login`"}
	case err != nil:
		return Billing{}, fmt.Errorf("`codex login status` failed: %w", err)
	}
	return Billing{APIKey: !strings.Contains(status, "ChatGPT")}, nil
}

// codexOverrides leave Codex only the tools that its hook sees, and have it read nothing of the worktree by itself.
func codexOverrides() []string {
	overrides := []string{
		`approval_policy="never"`, "notify=[]", "project_doc_max_bytes=0",
		// Our sandbox cannot start inside Codex's.
		`sandbox_mode="danger-full-access"`,
		// The shell that starts our sandbox is outside it, and a profile may load a folder's files.
		"allow_login_shell=false",
	}
	for _, feature := range []string{
		"apps", "plugins", "memories", "image_generation", "browser_use", "computer_use", "shell_snapshot",
		"skill_mcp_dependency_install", "daemon_auto_start", "unbounded_connection_retries",
	} {
		overrides = append(overrides, "features."+feature+"=false")
	}
	for key, value := range setup.CodexHookSettings() {
		overrides = append(overrides, key+"="+value)
	}
	return overrides
}

func (codex) stopSignal() syscall.Signal { return syscall.SIGTERM }

func (codex) invocation(l launch) (invocation, error) {
	settings, err := readCodexSettings()
	if err != nil {
		return invocation{}, err
	}
	tables, err := codexTables(settings, l)
	if err != nil {
		return invocation{}, err
	}

	args := []string{"exec", "--json", "--skip-git-repo-check", "--cd", l.worktree}
	for _, override := range append(codexOverrides(), tables...) {
		args = append(args, "-c", override)
	}
	if l.model != "" {
		args = append(args, "--model", l.model)
	}
	if l.trial {
		args = append(args, "--ephemeral")
	}
	if l.resume != "" {
		args = append(args, "resume", l.resume)
	}
	return invocation{args: append(args, "-"), dir: l.private, stdin: l.prompt}, nil
}

// codexTables add our hooks, and switch off the owner's hooks and servers, which would run outside the sandbox.
func codexTables(settings codexSettings, l launch) ([]string, error) {
	type server struct {
		Enabled bool `toml:"enabled"`
	}
	type project struct {
		Trust string `toml:"trust_level"`
	}
	tables := struct {
		Hooks    setup.CodexHooks   `toml:"hooks,inline"`
		Servers  map[string]server  `toml:"mcp_servers,inline"`
		Projects map[string]project `toml:"projects,inline"`
	}{
		Hooks:   setup.TrustedCodexHooks(l.hooks["SessionStart"][0].Hooks[0], l.hooks["PreToolUse"][0].Hooks[0]),
		Servers: map[string]server{},
		// Codex would otherwise write the worktree into the owner's settings as trusted.
		Projects: map[string]project{l.worktree: {Trust: "untrusted"}},
	}

	for name := range settings.Servers {
		tables.Servers[name] = server{}
	}
	for key := range settings.Hooks.State {
		if _, ours := tables.Hooks.State[key]; !ours {
			tables.Hooks.State[key] = setup.CodexTrust{}
		}
	}

	text, err := toml.Marshal(tables)
	return strings.Split(strings.TrimSpace(string(text)), "\n"), err
}
