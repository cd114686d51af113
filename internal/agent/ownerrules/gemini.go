package ownerrules

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// Gemini reads the rules of Gemini CLI, whose settings are in dir, for a project.
func Gemini(dir, project string) ([]Rule, error) {
	settings := []string{"/etc/gemini-cli/settings.json", dir + "/settings.json", project + "/.gemini/settings.json"}
	excluded, err := readAll(settings, parseGeminiSettings)
	if err != nil {
		return nil, err
	}

	policyFiles := filesIn(".toml", "/etc/gemini-cli/policies", dir+"/policies", project+"/.gemini/policies")
	policies, err := readAll(policyFiles, parseGeminiPolicy)
	return append(excluded, policies...), err
}

func parseGeminiSettings(text []byte) ([]Rule, error) {
	text, err := hujson.Standardize(text)
	if err != nil {
		return nil, err
	}
	var settings struct {
		Tools struct{ Exclude []string }
	}
	if err := json.Unmarshal(text, &settings); err != nil {
		return nil, err
	}

	var rules []Rule
	for _, entry := range settings.Tools.Exclude {
		if prefix, found := argumentOf("run_shell_command", entry); found {
			rule := Rule{Decision: Deny, Text: entry, priority: math.Inf(1), matches: startingWith(prefix)}
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

// parseGeminiPolicy keeps the rules that name a command. The others match the rewritten command as well.
func parseGeminiPolicy(text []byte) ([]Rule, error) {
	var policy struct {
		Rule []struct {
			CommandPrefix any // a string or a list of them
			CommandRegex  string
			Decision      string
			Priority      int
		}
	}
	if err := toml.Unmarshal(text, &policy); err != nil {
		return nil, err
	}
	decisions := map[string]Decision{"deny": Deny, "ask_user": Ask}

	var rules []Rule
	for _, written := range policy.Rule {
		rule := Rule{Decision: decisions[written.Decision], priority: float64(written.Priority)}
		switch {
		case written.CommandPrefix != nil:
			rule.Text = fmt.Sprint(written.CommandPrefix)
			rule.matches = wordPattern([]any{written.CommandPrefix})
		case written.CommandRegex != "":
			expression, err := regexp.Compile("^(?:" + written.CommandRegex + ")")
			if err != nil {
				return nil, err
			}
			rule.Text = written.CommandRegex
			rule.matches = expression.MatchString
		default:
			continue
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
