package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"agentgram/internal/testkit/golden"
)

func TestCommandReferenceIsCurrent(t *testing.T) {
	const opening = `# Command reference

Made from the code by %[1]smake generate%[1]s. %[1]sagentgram COMMAND --help%[1]s shows the same. To begin:
%[2]s
A flag wins over its variable. A command checks its arguments before it does anything, and exits %[3]d if one is wrong.
An empty argument is wrong too, except for a flag that thereby switches off its variable.
`
	top := newParser(t.Context()).Model.Node
	reference := fmt.Sprintf(opening, "`", exampleBlock(top), exitUsage) + commandSections(top, nil)
	golden.Check(t, "../../docs/commands.md", reference)
}

func exampleBlock(node *kong.Node) string { return "\n```sh\n" + script(examplesOf(node)) + "\n```\n" }

// commandSections describes every command at or under node that is not hidden.
func commandSections(node *kong.Node, inherited []*kong.Flag) string {
	flags := slices.Concat(inherited, node.Flags)
	if node.Leaf() {
		return commandSection(node, flags)
	}

	var sections string
	for _, child := range node.Children {
		if !child.Hidden {
			sections += commandSections(child, flags)
		}
	}
	return sections
}

func commandSection(node *kong.Node, flags []*kong.Flag) string {
	var rows string
	cell := strings.NewReplacer("|", `\|`, "\n", " ").Replace
	for _, argument := range node.Positional {
		rows += fmt.Sprintf("| `%s` | | %s |\n", argument.Summary(), cell(argument.Help))
	}
	for _, flag := range flags {
		if !flag.Hidden && flag.Name != "help" {
			variables := strings.Join(flag.Envs, ", ")
			rows += fmt.Sprintf("| `%s` | %s | %s |\n", cell(flag.String()), variables, cell(flag.Help))
		}
	}

	section := fmt.Sprintf("\n## %s\n\n%s\n", node.Path(), node.Help) + exampleBlock(node)
	if rows == "" {
		return section
	}
	return section + "\n| | Variable | Meaning |\n|---|---|---|\n" + rows
}
