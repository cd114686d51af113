package secret

import (
	"regexp"
	"strings"
	"sync"
)

const (
	maxLength = 1024 // how far past its keyword a secret is followed
	maxLead   = 128  // how far before its keyword a secret can begin
)

// rule finds one kind of secret. Its patterns are compiled when one of its keywords first occurs.
type rule struct {
	kind          string
	keywords      []string
	keywordInside bool // a match begins before the keyword, and not with it
	startsWord    bool
	isPrivateKey  bool
	secretGroup   int
	minEntropy    float64
	pattern       func() *regexp.Regexp
	examples      []func() *regexp.Regexp
}

func newRule(d definition) *rule {
	r := &rule{
		kind:          kindOf(d.ID),
		keywords:      d.Keywords,
		keywordInside: hasKeywordInside(d.ID),
		startsWord:    strings.HasPrefix(strings.TrimPrefix(d.Regex, "(?i)"), `\b`),
		isPrivateKey:  d.ID == "private-key",
		secretGroup:   d.SecretGroup,
		minEntropy:    d.Entropy,
	}

	pattern := forProse(d.Regex)
	if !r.keywordInside {
		pattern = `^(?:` + pattern + `)`
	}
	r.pattern = compileOnUse(pattern)

	for _, allowlist := range d.Allowlists {
		for _, example := range allowlist.Regexes {
			r.examples = append(r.examples, compileOnUse(example))
		}
	}
	return r
}

func compileOnUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// find looks for a secret at the keyword that begins at the given offset, and returns where it starts.
func (r *rule) find(text string, keyword int) (start int, found bool) {
	end := min(keyword+maxLength, len(text))

	switch {
	case r.keywordInside:
		return r.findWithin(text, max(keyword-maxLead, 0), end)
	case r.startsWord && keyword > 0 && isAlphanumeric(text[keyword-1]):
		return 0, false
	case r.isPrivateKey:
		return keyword, r.startsPrivateKey(text[keyword:end])
	}

	window := text[keyword:end]
	match := r.pattern().FindStringSubmatchIndex(window)
	if match == nil {
		return 0, false
	}

	from, to := r.secretIn(match)
	name := window[:from]
	secret := window[from:to]
	if name != "" && !isAssignedSecret(name, secret) {
		return 0, false
	}
	return keyword + from, r.isReal(secret)
}

func (r *rule) findWithin(text string, from, to int) (start int, found bool) {
	window := text[from:to]
	for _, match := range r.pattern().FindAllStringIndex(window, -1) {
		matched := window[match[0]:match[1]]
		if r.isReal(matched) {
			// A pattern may take in the line break before its secret.
			return from + match[1] - len(strings.TrimLeft(matched, "\r\n")), true
		}
	}
	return 0, false
}

// startsPrivateKey wants key material after the header, since code that reads keys holds the header too.
// It supplies the footer, so that a key is also found when it is long or was cut short.
func (r *rule) startsPrivateKey(window string) bool {
	body, _, _ := strings.Cut(window, "-----END")
	return hasKeyMaterial(body) && r.pattern().MatchString(body+"-----END PRIVATE KEY-----")
}

// secretIn returns the bounds of the secret in a match. As in gitleaks, that is the group that the
// rule names, or else the first group that matched, or else the whole match.
func (r *rule) secretIn(match []int) (from, to int) {
	for group := max(r.secretGroup, 1); 2*group < len(match); group++ {
		if match[2*group] < match[2*group+1] {
			return match[2*group], match[2*group+1]
		}
	}
	return match[0], match[1]
}

// isReal tells a secret from a placeholder or a documented example of the same shape.
func (r *rule) isReal(secret string) bool {
	if entropy(secret) <= max(r.minEntropy, minEntropy) || isPlaceholder(secret) {
		return false
	}

	for _, example := range r.examples {
		if example().MatchString(secret) {
			return false
		}
	}
	return true
}
