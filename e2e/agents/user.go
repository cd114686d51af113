//go:build e2e

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// User is a person's machine: a home, and a git repository to start clients in.
type User struct {
	Home    string
	Project string
	Extra   []string // more NAME=value for every process
}

// NewUser makes a home in which the three clients start without asking anything.
func NewUser(t testing.TB) *User {
	t.Helper()
	require.True(t, onlyLoopback(), "call agents.Isolate in TestMain")
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	u := &User{Home: filepath.Join(root, "home"), Project: filepath.Join(root, "project")}
	WriteFile(t, filepath.Join(u.Home, ".gitconfig"), "[user]\nname = Owner\nemail = owner@example.org\n")
	WriteFile(t, filepath.Join(u.Home, ".gemini", "settings.json"),
		`{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}`)
	WriteFile(t, filepath.Join(u.Home, ".codex", "config.toml"), "")
	WriteFile(t, filepath.Join(u.Home, ".profile"), "PATH='"+os.Getenv("PATH")+"'\n") // Codex starts login shells
	require.NoError(t, os.Mkdir(u.Project, 0o755))
	u.Run(t, "git", "init", "-q", "-b", "main")
	return u
}

// WriteFile writes text to path, making its folder if need be.
func WriteFile(t testing.TB, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

// Program returns the path of a command that `npm ci` installed in e2e/node_modules.
func Program(t testing.TB, name string) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if path, err := exec.LookPath(filepath.Join(dir, "e2e", "node_modules", ".bin", name)); err == nil {
			return path
		}
	}
	require.FailNow(t, name+" is not installed: run `npm ci` in e2e")
	return ""
}

// Env is the whole environment of the user's processes. It points Claude Code, its ACP adapter
// and Gemini CLI at model; Codex takes that as an argument.
func (u *User) Env(model Model) []string {
	return append([]string{
		"HOME=" + u.Home, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash", "LANG=C.UTF-8",
		"ANTHROPIC_BASE_URL=" + model.URL, "ANTHROPIC_API_KEY=dummy-key", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"GOOGLE_GEMINI_BASE_URL=" + model.URL, "GEMINI_API_KEY=dummy-key", "GEMINI_CLI_TRUST_WORKSPACE=true",
		"SCRIPTED_KEY=dummy-key",
	}, u.Extra...)
}

// Install puts one client on the user's PATH, and has it use model with no arguments, as when agentgram starts it.
// From then on that goes for all of the user's processes.
func (u *User) Install(t testing.TB, client Client, model Model) {
	t.Helper()
	bin := filepath.Join(filepath.Dir(u.Home), "bin")
	require.NoError(t, os.MkdirAll(bin, 0o755))
	require.NoError(t, os.Symlink(Program(t, string(client)), filepath.Join(bin, string(client))))

	settings := "model_provider = \"scripted\"\n" + model.codexProvider() + "\n"
	WriteFile(t, filepath.Join(u.Home, ".codex", "config.toml"), settings)
	u.Extra = append(u.Extra, "PATH="+bin+":"+os.Getenv("PATH"), "GEMINI_MODEL="+geminiModel,
		"ANTHROPIC_BASE_URL="+model.URL, "GOOGLE_GEMINI_BASE_URL="+model.URL)
}

// Command prepares a program to run in the user's project.
func (u *User) Command(t testing.TB, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = u.Project
	command.Env = u.Env(Model{})
	return command
}

// Run runs a program in the user's project, requires success, and returns all that it printed.
func (u *User) Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	out, err := u.Command(t, program, args...).CombinedOutput()
	require.NoError(t, err, "%s %s\n%s", program, strings.Join(args, " "), out)
	return string(out)
}
