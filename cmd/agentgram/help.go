package main

import (
	"strings"

	"github.com/alecthomas/kong"
)

// example is a line for a shell, and a sentence that says what it does.
type example struct{ does, line string }

// withHelpFlag reads a line with no command, or with the word help for one, as a wish for help.
func withHelpFlag(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:], "--help")
	}
	return args
}

// printHelp is kong's help, with the examples under the command's description.
func printHelp(options kong.HelpOptions, command *kong.Context) error {
	node := selected(command)
	if examples := examplesOf(node); len(examples) > 0 {
		// Kong wraps only the lines that are not indented.
		node.Detail = "Examples:\n\n  " + strings.ReplaceAll(script(examples), "\n", "\n  ")
	}
	return kong.DefaultHelpPrinter(options, command)
}

// examplesOf gives a command its own examples. One that has none shows the first of each command under it.
func examplesOf(node *kong.Node) []example {
	found := allExamples()[pathOf(node)]
	if found != nil {
		return found
	}

	for _, child := range node.Children {
		if examples := examplesOf(child); len(examples) > 0 {
			found = append(found, examples[0])
		}
	}
	return found
}

// pathOf is the words that name a command, without the program's name and without aliases.
func pathOf(node *kong.Node) string {
	if node.Parent == nil {
		return ""
	}
	return strings.TrimSpace(pathOf(node.Parent) + " " + node.Name)
}

// script writes examples as they could be pasted into a shell.
func script(examples []example) string {
	var parts []string
	for _, e := range examples {
		parts = append(parts, "# "+e.does+"\n"+e.line)
	}
	return strings.Join(parts, "\n\n")
}
