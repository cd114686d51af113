package secret

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A new version of gitleaks can bring a rule whose match does not begin with its keyword. This test
// then fails, until hasKeywordInside or isUnsure lists the rule.
func TestEveryRuleFindsWhatItsPatternDescribes(t *testing.T) {
	definitions := sureDefinitions()
	require.Greater(t, len(definitions), 150)

	for _, d := range definitions {
		// The name of the variable must say that it holds a secret.
		named := strings.ReplaceAll(d.Regex, `(?:[ \t\w.-]{0,20})`, "_key")
		pattern, err := syntax.Parse(named, syntax.Perl)
		require.NoError(t, err)

		random := rand.New(rand.NewPCG(1, 1))
		rules := newIndex([]*rule{newRule(d)})
		found := false
		for range 20 {
			text := sample(random, pattern)
			for at, r := range rules.keywordsIn(text) {
				_, matches := r.find(text, at)
				found = found || matches
			}
		}
		assert.True(t, found, d.ID)
	}
}

// sample makes up a text that matches the pattern.
func sample(random *rand.Rand, pattern *syntax.Regexp) string {
	var text strings.Builder

	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "."
	case syntax.OpCharClass:
		return sampleClass(random, pattern.Rune)
	case syntax.OpAlternate:
		return sample(random, pattern.Sub[random.IntN(len(pattern.Sub))])
	case syntax.OpRepeat, syntax.OpPlus:
		for range max(pattern.Min, min(pattern.Max, 8), 1) {
			text.WriteString(sample(random, pattern.Sub[0]))
		}
	default:
		for _, part := range pattern.Sub {
			text.WriteString(sample(random, part))
		}
	}
	return text.String()
}

// sampleClass picks a character from the pairs of bounds: a letter or a digit, if the class has any.
func sampleClass(random *rand.Rand, bounds []rune) string {
	var choices []rune
	for i := 0; i < len(bounds); i += 2 {
		for _, c := range alphanumeric {
			if bounds[i] <= c && c <= bounds[i+1] {
				choices = append(choices, c)
			}
		}
	}

	if len(choices) == 0 {
		return string(bounds[0])
	}
	return string(choices[random.IntN(len(choices))])
}
