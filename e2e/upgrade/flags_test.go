//go:build e2e

package upgrade_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
)

// usage is what a command reference, which is made from the parser, says of one command.
type usage struct {
	required  int                 // positional arguments
	optional  int                 // the same
	variables map[string][]string // of each flag, by its name
	values    map[string]string   // each flag's default, or the name of its value
}

func commandReference(t *testing.T, root string) map[string]usage {
	commands := map[string]usage{}
	for _, text := range strings.Split(read(t, root, "docs/commands.md"), "\n## ")[1:] {
		command := usage{variables: map[string][]string{}, values: map[string]string{}}
		for _, row := range tableRows(text) {
			word := strings.Trim(row[0], "`")
			switch word[0] {
			case '<':
				command.required++
			case '[':
				command.optional++
			case '-':
				flag, value, _ := strings.Cut(word, "=")
				command.values[flag] = strings.Trim(value, `"`)
				command.variables[flag] = variablesIn(row)
			}
		}

		name, _, _ := strings.Cut(text, "\n")
		commands[name] = command
	}
	return commands
}

// variablesIn lists those in a row's own column, and those that its explanation names with a dollar sign.
func variablesIn(row []string) []string {
	variables := strings.Fields(strings.ReplaceAll(row[1], ",", " "))
	for _, match := range regexp.MustCompile(`\$(\w+)`).FindAllStringSubmatch(row[2], -1) {
		variables = append(variables, match[1])
	}
	return variables
}

// withValue gives a flag its default, or else a value of the kind that its reference names.
func withValue(flag, value string) string {
	samples := map[string]string{
		"HOST:PORT": "127.0.0.1:0", "ADDRESS": "127.0.0.1:0", "URL": "http://127.0.0.1:0", "INT": "0",
		"NAME=N,...": "posts=200,replies=0", "CIDR,...": "127.0.0.1/32", "LEVEL": "debug",
	}
	if sample, found := samples[value]; found {
		value = sample
	}
	if value == "" {
		return flag
	}
	return flag + "='" + value + "'"
}

func TestTheFlagsAndVariablesOfTheReleaseStillParse(t *testing.T) {
	t.Parallel()
	m := newMachine(t, harness.Binary(t))
	release := commandReference(t, releaseDir)
	today := commandReference(t, harness.Root(t))
	require.Equal(t, []string{"AGENTGRAM_GITHUB_TOKEN", "GITHUB_TOKEN"}, release["serve"].variables["--github-token"])

	// With --help the flags are parsed, and nothing is run.
	require.Contains(t, m.fails("agentgram serve --never-released --help"), "--never-released")

	for name, before := range release {
		after, found := today[name]
		require.True(t, found, name)
		assert.LessOrEqual(t, after.required, before.required, "the arguments that %s requires", name)
		assert.GreaterOrEqual(t, after.required+after.optional, before.required+before.optional, name)

		line := "agentgram " + name
		for flag, value := range before.values {
			assert.Subset(t, after.variables[flag], before.variables[flag], "%s %s", name, flag)
			line += " " + withValue(flag, value)
		}

		// The hook denies whatever it does not expect, --help included. The test of an agent runs it with its flag.
		if name != "guard hook" {
			m.run(line + " --help")
		}
	}
}
