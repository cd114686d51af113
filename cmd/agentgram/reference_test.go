package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"agentgram/internal/testkit/golden"
)

func TestCommandReferenceIsCurrent(t *testing.T) {
	page := "# Command reference\n\nMade from the code by `make generate`. A flag wins over its variable.\n"
	var describe func(node *kong.Node, inherited []*kong.Flag)
	describe = func(node *kong.Node, inherited []*kong.Flag) {
		if node.Leaf() {
			page += commandSection(node, append(inherited, node.Flags...))
		}
		for _, child := range node.Children {
			if !child.Hidden {
				describe(child, append(inherited[:len(inherited):len(inherited)], node.Flags...))
			}
		}
	}
	describe(newParser(t.Context()).Model.Node, nil)
	golden.Check(t, "../../docs/commands.md", page)
}

func commandSection(node *kong.Node, flags []*kong.Flag) string {
	var rows string
	cell := strings.NewReplacer("|", `\|`, "\n", " ").Replace
	for _, argument := range node.Positional {
		rows += fmt.Sprintf("| `%s` | | %s |\n", argument.Summary(), cell(argument.Help))
	}
	for _, flag := range flags {
		if !flag.Hidden && flag.Name != "help" {
			rows += fmt.Sprintf("| `%s` | %s | %s |\n", cell(flag.String()), strings.Join(flag.Envs, ", "), cell(flag.Help))
		}
	}
	section := fmt.Sprintf("\n## %s\n\n%s\n", node.Path(), node.Help)
	if rows == "" {
		return section
	}
	return section + "\n| | Variable | Meaning |\n|---|---|---|\n" + rows
}
