package ownerrules

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Codex reads the rules of Codex, whose settings are in dir, for a project.
func Codex(dir, project string) ([]Rule, error) {
	return readAll(filesIn(".rules", "/etc/codex/rules", dir+"/rules", project+"/.codex/rules"), parseCodex)
}

// parseCodex reads calls of prefix_rule with literal arguments, which is how Codex and its manual write them.
func parseCodex(text []byte) ([]Rule, error) {
	if !bytes.Contains(text, []byte("forbidden")) && !bytes.Contains(text, []byte("prompt")) {
		return nil, nil
	}

	const quoted = `"(?:[^"\\]|\\.)*"|'[^']*'`
	const list = `\[(?:` + quoted + `|\[(?:` + quoted + `|[^\[\]"'])*\]|[^\[\]"'])*\]`
	comment := regexp.MustCompile(`(` + quoted + `)|#.*`)
	pattern := regexp.MustCompile(`(?:^\s*|\bpattern\s*=\s*)(` + list + `)`)
	decision := regexp.MustCompile(`["'](forbidden|prompt)["']\s*[,)]`)
	decisions := map[string]Decision{"forbidden": Deny, "prompt": Ask}

	var rules []Rule
	calls := strings.Split(comment.ReplaceAllString(string(text), "$1"), "prefix_rule(")
	for _, call := range calls[1:] {
		words := pattern.FindStringSubmatch(call)
		if words == nil {
			continue
		}
		decided := decision.FindStringSubmatch(strings.Replace(call, words[1], "", 1))
		if decided == nil {
			continue
		}

		// A list of strings is written the same way in TOML.
		var parsed struct{ Pattern []any }
		if err := toml.Unmarshal([]byte("pattern = "+words[1]), &parsed); err != nil {
			return nil, fmt.Errorf("the pattern %s: %w", words[1], err)
		}
		rule := Rule{Decision: decisions[decided[1]], Text: words[1], matches: wordPattern(parsed.Pattern)}
		rules = append(rules, rule)
	}
	return rules, nil
}

// wordPattern matches the first words of a command. Each element is a word, or a list of words to choose from.
func wordPattern(elements []any) func(string) bool {
	prefixes := []string{""}
	for _, element := range elements {
		choices, isList := element.([]any)
		if !isList {
			choices = []any{element}
		}

		var longer []string
		for _, prefix := range prefixes {
			for _, choice := range choices {
				longer = append(longer, strings.TrimSpace(fmt.Sprint(prefix, " ", choice)))
			}
		}
		prefixes = longer
	}

	return func(command string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return startingWith(prefix)(command) })
	}
}
