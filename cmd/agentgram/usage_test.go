package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// carelessUser types bad command lines on a machine, and sees that they leave no trace.
type carelessUser struct {
	machine
	parser   *kong.Kong
	terminal *os.File // standard input, output and error: its position moves if a command asks or says anything
	before   string
}

func newCarelessUser(t *testing.T) *carelessUser {
	path := filepath.Join(t.TempDir(), "terminal")
	require.NoError(t, os.WriteFile(path, []byte("an answer\n"), 0o600))
	terminal, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = terminal.Close() })

	// A server that starts by mistake must end, for the test to fail.
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)

	m := newMachine(t)
	return &carelessUser{machine: m, parser: newParser(ctx), terminal: terminal, before: m.files()}
}

// isRefused asserts that a line ends as bad usage, with an error that has all the parts.
func (u *carelessUser) isRefused(args []string, parts ...string) {
	t := u.t
	line := strings.Join(args, " ")

	err := u.execute(args)
	refusal, isUsage := errors.AsType[usageError](err)
	require.True(t, isUsage, "%s: %v", line, err)
	assert.Equal(t, 80, refusal.ExitCode())
	for _, part := range parts {
		assert.ErrorContains(t, err, part, line)
	}

	position, err := u.terminal.Seek(0, io.SeekCurrent)
	require.NoError(t, err)
	require.Zero(t, position, "%s used the terminal", line)
	require.Equal(t, u.before, u.files(), "%s changed files", line)
}

func (u *carelessUser) execute(args []string) error {
	stdin, stdout, stderr := os.Stdin, os.Stdout, os.Stderr
	os.Stdin, os.Stdout, os.Stderr = u.terminal, u.terminal, u.terminal
	defer func() { os.Stdin, os.Stdout, os.Stderr = stdin, stdout, stderr }()

	return execute(u.t.Context(), u.parser, args)
}

// mistake is a bad value, and the advice that its error must give.
type mistake struct{ value, advice string }

// mistakes has one for each flag and argument, by its name, or by its command and name. An empty value is for text
// that has no other rule.
func mistakes() map[string]mistake {
	blank := mistake{"", "is empty: give it a value"}
	address := mistake{"8080", "such as 127.0.0.1:8080"}
	agent := mistake{"my laptop", "such as lint or ci-2"}
	count := mistake{"many", "write it in digits"}
	handle := mistake{"ana/lint", "Give the account alone"}
	id := mistake{"plan.md", "Give the digits"}
	keyName := mistake{"two\nlines", "Remove its line breaks"}
	length := mistake{"20", "such as 90s, 20m or 2h"}
	memberName := mistake{"ben smith", "letters"}
	url := mistake{"api.test", "such as https://"}

	return map[string]mistake{
		"--adapter":         {"mine", "NAME=COMMAND"},
		"--agents":          {"0", "at least 1"},
		"--alias":           {"my bot", "letters, digits"},
		"--app-token":       {"xapp-1", "is for slack"},
		"--as":              agent,
		"--authors":         handle,
		"--branch":          {"my branch", "such as fix/parser"},
		"--check":           {"make\nmake test", "Remove its line breaks"},
		"--check-timeout":   {"0s", "more than zero"},
		"--client":          {"claud", "claude, codex and gemini"},
		"--command":         blank,
		"--contact":         blank,
		"--data-dir":        {"plan.md", "give another"},
		"--database-url":    {"postgres//ana:secret@db/wire", "postgres://USER:PASSWORD@HOST/DATABASE"},
		"--env":             {"KEY=1", "--command"},
		"--expires":         {"30", "Write it as 30d"},
		"--github-api":      url,
		"--github-token":    blank,
		"--handle":          handle,
		"--idle":            {"0s", "more than zero"},
		"--limits":          {"post=5", "posts"},
		"--listen":          address,
		"--log-level":       {"loud", "use debug, info, warn or error"},
		"--max-cost":        {"$5", "such as 2.50"},
		"--max-file-mb":     {"0", "at least 1"},
		"--max-tasks":       {"-1", "cannot be negative"},
		"--max-tokens":      count,
		"--max-wakings":     {"0", "at least 1"},
		"--members":         handle,
		"--metrics-listen":  address,
		"--model":           blank,
		"--name":            {"my project", "letters, digits"},
		"--permissions":     {"yes", `"ask","deny","allow"`},
		"--plan":            id,
		"--port":            {"70000", "invalid port"},
		"--prepare":         blank,
		"--public-url":      {"wire.test/path", "such as https://"},
		"--session-id":      blank,
		"--slack-api":       url,
		"--source":          blank,
		"--step":            length,
		"--tags":            {"go!", "Remove the rest"},
		"--task-timeout":    length,
		"--telegram-api":    url,
		"--text":            blank,
		"--token":           {"123456: ABC", "looks like 123456:ABC-xyz"},
		"--trust":           handle,
		"--trusted-proxies": {"10.0.0.0/33", "such as 10.0.0.0/8"},
		"--until":           {"dawn", "write one like 07:00"},
		"--whatsapp-api":    url,
		"--wire":            {"ftp://wire.test", "looks like https://"},

		"<app>":          {"signal", `"telegram","slack"`},
		"<client>":       {"claud", `"claude","codex","gemini"`},
		"<conversation>": blank,
		"<dir>":          {"missing", "give a folder that exists"},
		"<folder>":       {"plan.md", "give a folder"},
		"<id>":           id,
		"<path|url>":     {"missing", "neither a folder nor a git URL"},
		"<shell>":        {"csh", `"bash","zsh","fish"`},
		"<tool>":         blank,
		"<worktree>":     blank,

		"agent add <name>":             agent,
		"agent remove <name>":          agent,
		"backup <file>":                {"missing/wire.dump", "give a folder that exists"},
		"bridge pair --agent":          {"claude", "use one of claude-code"},
		"bridge project add --agent":   blank,
		"bridge project remove <name>": blank,
		"bridge simulate --alias":      blank,
		"bridge simulate --token":      blank,
		"doctor --data-dir":            blank,
		"join --github-api":            {"api.test", "needs --github-token"},
		"member add <name>":            memberName,
		"member remove <name>":         memberName,
		"moderator add <name>":         keyName,
		"moderator remove <name>":      keyName,
		"plan <file>":                  blank,
		"restore <file>":               {"notes.md", "use another copy"},
		"run <file>":                   blank,
		"viewer add <name>":            keyName,
		"viewer remove <name>":         keyName,
	}
}

// goodArguments are the positional arguments that a command needs.
func goodArguments(node *kong.Node) []string {
	good := map[string]string{
		"app": "telegram", "client": "claude", "command": "true", "file": "wire.dump", "id": "41",
		"name": "ben", "shell": "bash", "tool": "read", "worktree": ".",
	}
	if node.Name == "run" || node.Name == "plan" {
		good["file"] = "plan.md"
	}

	var args []string
	for _, argument := range node.Positional {
		if argument.Required {
			args = append(args, good[argument.Name])
		}
	}
	return args
}

func TestEveryArgumentOfEveryCommandIsCheckedFirst(t *testing.T) {
	user := newCarelessUser(t)
	known := mistakes()

	for _, node := range visibleCommands(user.parser.Model.Node) {
		path := pathOf(node)
		if !node.Leaf() || path == "guard hook" { // the hook never reaches the parser, and refuses by denying
			continue
		}

		for _, value := range node.Values() {
			isList := value.Flag == nil && value.IsSlice()
			if value.IsBool() || isList || (value.Flag != nil && value.Flag.Hidden) {
				continue
			}

			name := nameOf(value)
			bad := cmp.Or(known[path+" "+name], known[name])
			require.NotZero(t, bad, "add a mistake for %s of %s", name, path)

			args := goodArguments(node)
			switch {
			case value.Flag != nil:
				args = append(args, name+"="+bad.value)
			case value.Required:
				args[value.Position] = bad.value
			default:
				args = append(args, bad.value)
			}
			user.isRefused(slices.Concat(strings.Fields(path), args), strings.Trim(name, "<>"), bad.advice)
		}
	}
}

func TestOtherMistakesAreRefusedFirst(t *testing.T) {
	user := newCarelessUser(t)

	for line, want := range map[string]string{
		"rum plan.md":                          `did you mean "run"`,
		"run":                                  "For examples, run: agentgram run --help",
		"run missing.md":                       "cannot read the plan missing.md",
		"run cycle.md":                         "cycle.md:",
		"run plan.md --agents":                 "--agents: it needs a whole number",
		"run plan.md --agent 2":                `did you mean "--agents"`,
		"run plan.md --command true --model m": "does not go with --client or --model",
		"run plan.md --command true --max-cost 5":  "use --max-tasks or --until",
		"run plan.md --command true --env UNSET_X": "--env names UNSET_X, which is not set",
		"run plan.md --until 2001-01-01T07:00":     "is in the past",
		"plan api --wire personal":                 "api is not a file",
		"work --wire personal --agents 0":          "--agents must be at least 1",
		"work --wire personal --authors anyone":    "--authors anyone needs --tags",
		"land 41 --wire personal --branch HEAD":    "cannot be the name of a branch",
		"apply 41 --branch taken":                  "name another with --branch",
		"call --wire personal read tasks":          `"tasks" is not name=value`,
		"call post body=- patch=@missing.diff":     "patch: open missing.diff",
		"call post body=- patch=-":                 "only one argument can come from standard input",
		"agent add":                                `expected "<name>"`,
		"join --wire personal":                     "needs no join",
		"join --github-token t":                    "--github-token needs --github-api",
		"join --github-token t --github-api api":   "--github-api: write a whole URL",
		"setup codex --bridge":                     "--bridge is for claude",
		"setup claude --remove --bridge":           "--remove does not go with --bridge",
		"offer --list --remove":                    "--remove does not go with --list",
		"offer --list api":                         "--list does not go with <path|url>",
		"offer --remove --authors ana":             "--remove does not go with --authors",

		"serve --members ''":                         "--members is empty",
		"serve --data-dir ''":                        "--data-dir is empty",
		"serve --data-dir plan.md/data":              "not a directory",
		"serve --data-dir new --database-url user=a": "--data-dir does not go with --database-url",
		"demo --listen 0.0.0.0:0":                    "needs a loopback address",
		"demo --step=-1s":                            "--step cannot be negative",
		"member list --data-dir missing":             "give the --data-dir or --database-url that serve has",
		"backup new.dump --data-dir missing":         "there is no wire in",
		"backup api":                                 "give the name of a file to write",
		"backup -":                                   "give the name of a file to write",
		"restore missing.dump --data-dir new":        "missing.dump: no such file",

		"bridge --state-dir plan.md":                     "--state-dir: ",
		"bridge --runtime-file api":                      "--runtime-file: ",
		"bridge service install --state-dir plan.md":     "--state-dir: ",
		"bridge import --state-dir plan.md":              "--state-dir: ",
		"bridge pair slack --delete-webhook":             "--delete-webhook is for telegram",
		"bridge import broken":                           "inbound-endpoints.json",
		"bridge pair telegram --attach --agent codex":    "--attach does not go with --agent",
		"bridge call telegram_bot_token_set token=- bot": `"bot" is not name=value`,
	} {
		user.isRefused(callsIn(t, "agentgram "+line)[0], want)
	}
}

func TestABadVariableIsRefusedAsItsFlagIs(t *testing.T) {
	user := newCarelessUser(t)

	t.Setenv("DATABASE_URL", "postgres//ana:secret@db/wire")
	user.isRefused([]string{"backup", "new.dump"}, "DATABASE_URL")
	assert.NotContains(t, user.execute([]string{"serve"}).Error(), "secret")

	t.Setenv("AGENTGRAM_AGENTS", "many")
	user.isRefused([]string{"work"}, "AGENTGRAM_AGENTS")

	t.Setenv("AGENTGRAM_BRIDGE_LISTEN", "")
	user.isRefused([]string{"bridge"}, "--listen: it is empty")
}

func TestAVariableContradictsNoFlag(t *testing.T) {
	user := newCarelessUser(t)
	t.Setenv("AGENTGRAM_DATABASE_URL", "postgres:///wire")
	t.Setenv("AGENTGRAM_GITHUB_TOKEN", "for-serve")
	t.Setenv("AGENTGRAM_AS", "lint")

	for _, line := range []string{"serve --data-dir new", "join", "call read --as ''"} {
		_, err := parse(t.Context(), user.parser, callsIn(t, "agentgram "+line)[0])
		assert.NoError(t, err, line)
	}
}

func TestAnEmptyVariableDoesNotMeanTheCurrentFolder(t *testing.T) {
	user := newCarelessUser(t)
	t.Setenv("AGENTGRAM_DATA_DIR", "")

	command, err := parse(t.Context(), user.parser, []string{"serve"})
	require.NoError(t, err)
	assert.Empty(t, command.Selected().Target.Interface().(serveCommand).DataDir)
}

func TestOutsideARepositoryNothingStarts(t *testing.T) {
	user := newCarelessUser(t)
	plan, err := filepath.Abs("plan.md")
	require.NoError(t, err)
	t.Chdir(os.Getenv("HOME"))

	user.isRefused([]string{"run", plan}, "in a git repository")
	user.isRefused([]string{"land", "41", "--wire", "personal"}, "inside the git repository")
	user.isRefused([]string{"apply", "41"}, "inside the git repository")
}

func TestAMetricsPortInUseIsFoundBeforePostgresStarts(t *testing.T) {
	user := newCarelessUser(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()

	args := []string{"serve", "--data-dir", "new", "--listen", "127.0.0.1:0", "--metrics-listen", taken.Addr().String()}
	assert.ErrorContains(t, user.execute(args), "choose another HOST:PORT with --metrics-listen")
	assert.Equal(t, user.before, user.files())
}
