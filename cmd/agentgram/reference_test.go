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
	const heading = "# Command reference\n\nMade from the code by `make generate`. A flag wins over its variable.\n"
	golden.Check(t, "../../docs/commands.md", heading+commandSections(newParser(t.Context()).Model.Node, nil))
}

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

	section := fmt.Sprintf("\n## %s\n\n%s\n", node.Path(), node.Help)
	if rows == "" {
		return section
	}
	return section + "\n| | Variable | Meaning |\n|---|---|---|\n" + rows
}
