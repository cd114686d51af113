package ownerrules

import (
	"encoding/json"
	"regexp"
	"strings"
)

// Claude reads the rules of Claude Code, whose settings are in dir, for a project.
func Claude(dir, project string) ([]Rule, error) {
	return readAll([]string{
		"/etc/claude-code/managed-settings.json",
		"/Library/Application Support/ClaudeCode/managed-settings.json",
		dir + "/settings.json",
		project + "/.claude/settings.json",
		project + "/.claude/settings.local.json",
	}, parseClaude)
}

func parseClaude(text []byte) ([]Rule, error) {
	var settings struct {
		Permissions struct{ Deny, Ask []string }
	}
	if err := json.Unmarshal(text, &settings); err != nil {
		return nil, err
	}

	var rules []Rule
	add := func(decision Decision, entries []string) {
		for _, entry := range entries {
			if pattern, found := argumentOf("Bash", entry); found {
				rules = append(rules, Rule{Decision: decision, Text: entry, matches: claudePattern(pattern)})
			}
		}
	}
	add(Deny, settings.Permissions.Deny)
	add(Ask, settings.Permissions.Ask)
	return rules, nil
}

// argumentOf returns what stands in the brackets of an entry such as Bash(git push).
func argumentOf(tool, entry string) (string, bool) {
	rest, found := strings.CutPrefix(entry, tool+"(")
	return strings.TrimSuffix(rest, ")"), found
}

// claudePattern reads * as any text. At the end, after a space or a colon, it also stands for no more words.
func claudePattern(pattern string) func(string) bool {
	ending := "$"
	if strings.HasSuffix(pattern, " *") || strings.HasSuffix(pattern, ":*") {
		pattern = pattern[:len(pattern)-2]
		ending = "( |$)"
	}
	start, _, _ := strings.Cut(pattern, "*")

	return func(command string) bool {
		if !strings.HasPrefix(command, start) {
			return false // This spares the hook the time of compiling most patterns.
		}
		expression := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + ending
		matches, _ := regexp.MatchString(expression, command) // It is quoted, and so valid.
		return matches
	}
}
