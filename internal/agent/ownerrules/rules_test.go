package ownerrules_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/ownerrules"
)

type reader func(dir, project string) ([]ownerrules.Rule, error)

func readRules(t testing.TB, read reader, name, text string) ([]ownerrules.Rule, error) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	return read(dir, dir)
}

const (
	claudeRules = `{"permissions": {
		"deny": ["Bash(git push:*)", "Bash(rm -rf *)", "Read(.env)"],
		"ask": ["Bash(git *)"]
	}}`
	codexRules = `
# prefix_rule(pattern = ["ls"], decision = "forbidden")
prefix_rule(pattern = ["git"], decision = "prompt")
prefix_rule(
    decision = 'forbidden',
    pattern = ["git", ["push", "send-email"]], # nothing leaves
)
prefix_rule(["rm", "-rf"], "forbidden")
prefix_rule(pattern = ["echo", "prompt"])
`
	geminiRules = `
[[rule]]
commandPrefix = ["git push", "rm -rf"]
decision = "deny"
priority = 200
[[rule]]
commandRegex = "g.t"
decision = "ask_user"
priority = 100
[[rule]]
commandPrefix = "ls"
decision = "deny"
priority = 1
[[rule]]
commandPrefix = "ls"
decision = "allow"
priority = 2
`
)

func TestEachCommandOfALineMeetsTheOwnersRules(t *testing.T) {
	t.Parallel()
	for name, file := range map[string]struct {
		read reader
		text string
	}{
		"settings.json":               {ownerrules.Claude, claudeRules},
		".claude/settings.local.json": {ownerrules.Claude, claudeRules},
		"rules/default.rules":         {ownerrules.Codex, codexRules},
		"policies/own.toml":           {ownerrules.Gemini, geminiRules},
	} {
		rules, err := readRules(t, file.read, name, file.text)
		require.NoError(t, err, name)

		for line, want := range map[string]ownerrules.Decision{
			"git push":                       ownerrules.Deny,
			"make && git  'push' origin":     ownerrules.Deny,
			"A=1 timeout 5 git push":         ownerrules.Deny,
			"echo $(/usr/bin/git push)":      ownerrules.Deny,
			"bash -c 'cd a; rm -rf b'":       ownerrules.Deny,
			"if true; then\n rm -rf b\nfi":   ownerrules.Deny,
			"ls | git pushy":                 ownerrules.Ask,
			"ls; echo 'git push'; rm a":      ownerrules.Allow,
			"echo prompt":                    ownerrules.Allow,
			"cat > a <<END\ngit push\nEND\n": ownerrules.Allow,
		} {
			rule, err := ownerrules.Judge(rules, line)
			require.NoError(t, err)
			assert.Equal(t, want, rule.Decision, "%s: %s", name, line)
		}
	}
}

func TestGeminisExcludedCommandsAreDenied(t *testing.T) {
	t.Parallel()
	const settings = `{"tools": {"exclude": ["run_shell_command(rm)"]}} // mine` + "\n"
	rules, err := readRules(t, ownerrules.Gemini, "settings.json", settings)
	require.NoError(t, err)
	rule, err := ownerrules.Judge(rules, "ls; rm a")
	require.NoError(t, err)
	assert.Equal(t, ownerrules.Deny, rule.Decision)
}

func TestRulesThatCannotBeReadAreAnErrorThatNamesTheirFile(t *testing.T) {
	t.Parallel()
	_, err := readRules(t, ownerrules.Claude, "settings.json", `{"permissions": `)
	assert.ErrorContains(t, err, "settings.json")
}

func FuzzRules(f *testing.F) {
	f.Add(codexRules, `sh -c "git \"push\" $(a)" <(b)`)
	f.Fuzz(func(t *testing.T, text, line string) {
		rules, err := readRules(t, ownerrules.Codex, "rules/own.rules", `prefix_rule(["rm"], "forbidden")`+"\n"+text)
		if err != nil {
			return
		}
		rule, err := ownerrules.Judge(rules, "rm a\n"+line)
		assert.True(t, err != nil || rule.Decision == ownerrules.Deny)
	})
}
