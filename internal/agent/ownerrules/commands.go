package ownerrules

import (
	"fmt"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// commandsIn returns a shell line and each command in it, as words without quotes, joined by spaces.
func commandsIn(line string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, fmt.Errorf("the command cannot be checked against the owner's rules: %w", err)
	}

	commands := []string{strings.TrimSpace(line)}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}

		var words []string
		for _, word := range call.Args {
			words = append(words, unquote(line, word.Parts))
		}
		commands = append(commands, readings(words)...)
	}
	return commands, nil
}

// readings returns a command, and those that it may run in turn.
func readings(words []string) []string {
	program := path.Base(words[0])
	commands := []string{strings.Join(words, " "), strings.Join(append([]string{program}, words[1:]...), " ")}

	switch program {
	case "command", "env", "exec", "nice", "nohup", "stdbuf", "sudo", "time", "timeout", "xargs":
		for i := 1; i < len(words); i++ {
			commands = append(commands, strings.Join(words[i:], " "))
		}
	case "bash", "sh", "zsh", "eval":
		for _, word := range words[1:] {
			inner, _ := commandsIn(word) // A word that is no script runs nothing.
			commands = append(commands, inner...)
		}
	}
	return commands
}

// unquote leaves an expansion as it is written in line.
func unquote(line string, parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquote(line, part.Parts))
		default:
			end := min(int(part.End().Offset()), len(line))
			word.WriteString(line[min(int(part.Pos().Offset()), end):end])
		}
	}
	return word.String()
}
