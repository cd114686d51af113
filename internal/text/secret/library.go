package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// definition is a rule as the configuration of gitleaks writes it.
type definition struct {
	ID          string
	Regex       string
	Path        string
	Keywords    []string
	Entropy     float64
	SecretGroup int
	Allowlists  []allowlist
}

// allowlist has the patterns of matches that are no secret.
type allowlist struct{ Regexes []string }

func sureRules() []*rule {
	var rules []*rule
	for _, d := range sureDefinitions() {
		rules = append(rules, newRule(d))
	}
	return rules
}

func sureDefinitions() []definition {
	var library struct{ Rules []definition }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &library); err != nil {
		panic(fmt.Errorf("read the rules built into gitleaks: %w", err))
	}

	sure := slices.DeleteFunc(library.Rules, isUnsure)
	for i := range sure {
		sure[i].Keywords = slices.DeleteFunc(sure[i].Keywords, isUnsureKeyword)
	}

	return append(sure, missingDefinitions()...)
}

// missingDefinitions are sure rules that gitleaks lacks, for keys that an agent's machine is likely to hold.
func missingDefinitions() []definition {
	return []definition{
		{
			// Gitleaks knows an AWS key's id, but leaves its secret half to the generic rule.
			ID:       "aws-secret-access-key",
			Regex:    `(?i)(?:aws.?secret|secret.?access).?key[\x60'"\s:=>*|]{1,12}([a-z0-9/+]{40})` + libraryEnd,
			Keywords: []string{"aws", "secret"},
			Entropy:  4,
		},
		{
			// Claude Code's login is an access token and a refresh token.
			ID:       "anthropic-oauth-token",
			Regex:    `\b(sk-ant-o[ar]t\d\d-[\w-]{80,})`,
			Keywords: []string{"sk-ant-oat", "sk-ant-ort"},
			Entropy:  4,
		},
		{
			// Gitleaks finds a bot's token only after the word Telegram, and so not in the URL that an error prints.
			ID:       "telegram-bot-token",
			Regex:    `\d{8,12}(?::|%3A)AA[\w-]{33}_*(?:[^\w-]|$)`,
			Keywords: []string{":aa", "%3aaa"},
			Entropy:  4,
		},
		{
			// A driver's error often prints its whole URL. A host with no dot is out of others' reach.
			ID: "database-password",
			Regex: `(?:postgres(?:ql)?|mysql|mongodb(?:\+srv)?|rediss?|amqps?)://` +
				`[\w.%-]{0,64}:[\w%+=.~!-]{12,}@[\w-]+\.[\w.-]+`,
			Keywords: []string{"postgres:", "postgresql:", "mysql:", "mongodb:", "mongodb+srv:", "redis:", "rediss:",
				"amqp:", "amqps:"},
			Allowlists: []allowlist{{Regexes: []string{
				`:[^:\d]*@|:[^:]*(?i:passw)[^:]*@`, // a word, or the name of a variable
				`@127\.`,
			}}},
		},
	}
}

// isUnsure reports whether a rule can match something that is fine to publish.
func isUnsure(d definition) bool {
	switch d.ID {
	case "generic-api-key", "curl-auth-header", "curl-auth-user", "jwt", "jwt-base64":
		return true // These match any value in a certain place, samples included.
	case "twilio-api-key", "mapbox-api-token", "new-relic-browser-api-token":
		return true // These match names and keys that are meant to be public.
	case "airtable-personnal-access-token", "facebook-access-token", "lob-api-key":
		return true // The keywords of these do not say where the secret is.
	}

	isPublic := strings.HasSuffix(d.ID, "-id") || strings.Contains(d.ID, "-pub")
	needsFileName := d.Path != ""
	return isPublic || needsFileName
}

// isUnsureKeyword picks out the doubtful forms of rules whose other forms are sure.
func isUnsureKeyword(keyword string) bool {
	switch keyword {
	case "s.", "eaaa", "sourcegraph":
		return true // These also match a field of s, base64 and a commit's hash.
	case "sk_test", "rk_test":
		return true // Stripe's manual is full of working test keys.
	}
	return false
}

// hasKeywordInside reports whether a rule's match begins before its keyword.
func hasKeywordInside(id string) bool {
	switch id {
	case "azure-ad-client-secret", "database-password", "hashicorp-tf-api-token", "maxmind-license-key",
		"microsoft-teams-webhook", "new-relic-insert-key", "new-relic-user-api-key", "openai-api-key",
		"sidekiq-sensitive-url", "telegram-bot-token", "typeform-api-token":
		return true
	}
	return false
}

// libraryEnd is what most rules want after a secret: a quote, a space or a semicolon.
const libraryEnd = `(?:[\x60'"\s;]|\\[nr]|$)`

// forProse adapts a pattern that was written for source code.
func forProse(pattern string) string {
	return strings.NewReplacer(
		// In prose any punctuation can follow a secret, and so can the underscores of emphasis.
		libraryEnd, `_*(?:[^\w+/=-]|$)`,
		`\b`, `(?:\b|_)`,
		// This optional start of a name is slow to match, and decides nothing.
		`[\w.-]{0,50}?`, ``,
	).Replace(pattern)
}

// kindOf turns an id such as "github-pat" into "GitHub personal access token".
func kindOf(id string) string {
	names := map[string]string{
		"api": "API", "aws": "AWS", "gcp": "Google", "github": "GitHub", "gitlab": "GitLab", "oauth": "OAuth",
		"openai": "OpenAI", "anthropic": "Anthropic", "slack": "Slack", "stripe": "Stripe", "url": "URL",
		"pat": "personal access token",
	}

	words := strings.Split(id, "-")
	for i, word := range words {
		if name, ok := names[word]; ok {
			words[i] = name
		}
	}
	return strings.Join(words, " ")
}
