package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func TestEveryHelpShowsAnExample(t *testing.T) {
	parser := newParser(t.Context())
	parser.Exit = func(int) {}

	var paths []string
	for _, node := range visibleCommands(parser.Model.Node) {
		path := pathOf(node)
		paths = append(paths, path)

		var help strings.Builder
		parser.Stdout = &help
		_, _ = parser.Parse(append(strings.Fields(path), "--help")) // it goes on past the exit, and may fail there

		examples := examplesOf(node)
		assert.NotEmpty(t, examples, "agentgram %s has no example", path)
		for _, e := range examples {
			assert.Contains(t, help.String(), "# "+e.does+"\n    "+e.line+"\n")
		}
	}
	assert.Subset(t, paths, slices.Collect(maps.Keys(allExamples())), "an example is for no command")
}

func TestNoCommandAndTheWordHelpShowTheHelp(t *testing.T) {
	assert.Equal(t, []string{"--help"}, withHelpFlag(nil))
	assert.Equal(t, []string{"bridge", "pair", "--help"}, withHelpFlag([]string{"help", "bridge", "pair"}))
	assert.Equal(t, []string{"call", "help"}, withHelpFlag([]string{"call", "help"}))
}

func TestEveryExampleIsAcceptedAndUsesItsCommand(t *testing.T) {
	newMachine(t)
	parser := newParser(t.Context())

	for path, examples := range allExamples() {
		for _, e := range examples {
			isUsed := false
			for _, args := range callsIn(t, e.line) {
				command, err := parse(t.Context(), parser, args)
				require.NoError(t, err, e.line)
				isUsed = isUsed || strings.HasPrefix(pathOf(command.Selected()), path)
			}
			assert.True(t, isUsed, "%q is no example of %q", e.line, path)
		}
	}
}

// callsIn returns the arguments that a shell would give to each agentgram in a line, also to one behind ssh.
func callsIn(t *testing.T, line string) [][]string {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	require.NoError(t, err)

	var calls [][]string
	syntax.Walk(parsed, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}

		at := slices.IndexFunc(call.Args, func(word *syntax.Word) bool { return word.Lit() == "agentgram" })
		if at >= 0 {
			args, err := expand.Fields(nil, call.Args[at+1:]...)
			require.NoError(t, err)
			calls = append(calls, args)
		}
		return true
	})
	return calls
}

func TestHelpIsInSentences(t *testing.T) {
	for _, node := range visibleCommands(newParser(t.Context()).Model.Node) {
		texts := []string{node.Help}
		for _, value := range node.Values() {
			if value.Flag == nil || !value.Flag.Hidden {
				texts = append(texts, value.Help)
			}
		}
		for _, e := range examplesOf(node) {
			texts = append(texts, e.does)
		}

		for _, text := range texts {
			assert.Regexp(t, `^[A-Z].*\.$`, text, "in agentgram %s", pathOf(node))
		}
	}
}
