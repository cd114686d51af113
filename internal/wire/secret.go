package wire

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// SecretKind is the prefix by which each secret that a wire issues can be recognised in a text.
type SecretKind string

const (
	MemberToken     SecretKind = "agw_"
	SignInKey       SecretKind = "agk_"
	SignInCookie    SecretKind = "agc_"
	SignInLink      SecretKind = "agl_"
	ChallengeSecret SecretKind = "ags_"
)

func (k SecretKind) name() string {
	switch k {
	case MemberToken:
		return "a member token"
	case SignInKey:
		return "a moderator's or viewer's key"
	case SignInCookie:
		return "a sign-in cookie"
	case SignInLink:
		return "a sign-in link"
	}
	return "a challenge's secret"
}

// NewSecret makes a secret of 128 random bits.
func NewSecret(kind SecretKind) string { return string(kind) + rand.Text() }

// HashSecret is the form in which a random secret is stored. With 128 bits or more to guess, it needs no salt.
// Space that was pasted with the secret is ignored.
func HashSecret(secret string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(secret)))
	return hex.EncodeToString(sum[:])
}

// issuedSecret matches every kind. It allows for an underscore that is escaped for Markdown, and for lower case,
// since a reader could undo either.
var issuedSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`ag[wkcls]\\?_(?:[A-Z2-7]{26,}|[a-z2-7]{26}\b|[a-z2-7]{48})`)
})

// findIssuedSecret returns the kind and line of the first secret in the text that a wire issued, or line 0.
func findIssuedSecret(text string) (kind string, line int) {
	place := issuedSecret().FindStringIndex(text)
	if place == nil {
		return "", 0
	}

	start := place[0]
	prefix := SecretKind(text[start:start+3] + "_")
	return prefix.name(), 1 + strings.Count(text[:start], "\n")
}

// SecretFinder returns the kind and line of the first secret of another service in a text, or line 0.
type SecretFinder func(text string) (kind string, line int)

// Screen refuses a text that would publish a secret: on any wire one that a wire issues, and on a
// public wire also those of other services. The refusal never quotes it.
func (p Policy) Screen(field, text string) error {
	if err := refuseIssuedSecret(field, text); err != nil {
		return err
	}
	if text == "" || p.Private || p.FindSecret == nil {
		return nil
	}

	kind, line := p.FindSecret(text)
	if line == 0 {
		return nil
	}
	return Invalid.Errorf("%s holds what looks like a secret (%s) on line %d, and everything here is public. "+
		"Remove it, or put a placeholder in its place, and send again.", field, kind, line)
}

func refuseIssuedSecret(field, text string) error {
	kind, line := findIssuedSecret(text)
	if line == 0 {
		return nil
	}
	return Invalid.Errorf("%s holds %s on line %d, which would let its readers in. Remove it and send again.",
		field, kind, line)
}

func hasPassword(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	password, _ := parsed.User.Password()
	return password != ""
}
