// Package ownerrules applies the rules that an owner has set in an agent client for shell commands. The client
// cannot do that in a guarded conversation, where it sees each command only inside `agentgram guard exec`.
package ownerrules

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"agentgram/internal/agent/home"
)

// Decision is what a rule says about a command. A stricter one is greater.
type Decision int

const (
	Allow Decision = iota
	Ask
	Deny
)

// Rule is one of the owner's rules.
type Rule struct {
	Decision Decision
	Text     string // as the owner wrote it
	File     string

	priority float64 // of the rules that match, the highest decides, and among equals the strictest
	matches  func(command string) bool
}

// Judge returns the strictest of the rules that decide the commands in a shell line. With none, it allows.
func Judge(rules []Rule, line string) (Rule, error) {
	if len(rules) == 0 {
		return Rule{}, nil
	}
	commands, err := commandsIn(line)
	if err != nil {
		return Rule{}, err
	}

	slices.SortStableFunc(rules, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(b.Decision, a.Decision))
	})

	var strictest Rule
	for _, command := range commands {
		first := slices.IndexFunc(rules, func(rule Rule) bool { return rule.matches(command) })
		if first >= 0 && rules[first].Decision > strictest.Decision {
			strictest = rules[first]
		}
	}
	return strictest, nil
}

// startingWith matches the commands whose first words are prefix.
func startingWith(prefix string) func(string) bool {
	return func(command string) bool { return command == prefix || strings.HasPrefix(command, prefix+" ") }
}

// readAll parses each of the files that exists.
func readAll(paths []string, parse func(text []byte) ([]Rule, error)) ([]Rule, error) {
	var all []Rule
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || (err == nil && len(text) == 0) {
			continue
		}
		if err != nil {
			return nil, err
		}

		rules, err := parse(home.TrimBOM(text))
		if err != nil {
			return nil, &fs.PathError{Op: "read the owner's rules in", Path: path, Err: err}
		}
		for _, rule := range rules {
			rule.File = path
			all = append(all, rule)
		}
	}
	return all, nil
}

// filesIn lists the files of some folders whose names end in suffix.
func filesIn(suffix string, dirs ...string) []string {
	var paths []string
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // Most do not exist.
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), suffix) {
				paths = append(paths, dir+"/"+entry.Name())
			}
		}
	}
	return paths
}
