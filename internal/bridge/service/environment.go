package service

import (
	"path"
	"slices"
	"strings"
)

// Environment picks, from a shell's variables, those that the bridge and its agents depend on: where
// programs and files are, how the network is reached, and the agents' settings and keys.
func Environment(all []string) map[string]string {
	patterns := []string{
		"PATH", "LANG", "LC_*", "AGENTGRAM_HOME", "XDG_*_HOME",
		"*_PROXY", "*_proxy", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS",
		"ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN",
		"CODEX_HOME", "CODEX_API_KEY", "OPENAI_*", "GEMINI_*", "OPENCODE_*",
	}

	kept := map[string]string{}
	for _, variable := range all {
		name, value, _ := strings.Cut(variable, "=")
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		}
		if slices.ContainsFunc(patterns, matches) {
			kept[name] = value
		}
	}
	return kept
}
