package secret

import (
	"math"
	"slices"
	"strings"
)

// minEntropy is the floor for every rule, in bits for each byte. Random hexadecimal has about 3.6.
const minEntropy = 2.5

// entropy is the Shannon entropy of s, in bits for each byte.
func entropy(s string) float64 {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}

	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(s))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

func isPlaceholder(secret string) bool {
	const gitHubExample = "16c7e42f292c6912e7710c838347ae178b4a" // follows each prefix in GitHub's manual

	return containsAny(secret, "example", "placeholder", "redacted", "changeme", "your-", "your_", "xxxxxxxx",
		"abcdefghijklmnopqrstuvwxyz", gitHubExample)
}

// isAssignedSecret judges a value that has no mark of its own, and was matched for the vendor's name
// before it. HEROKU_API_KEY holds a secret, but heroku_app holds a plain UUID, and a value with no
// digit is most likely the name of a variable.
func isAssignedSecret(name, value string) bool {
	return containsAny(name, "key", "token", "secret", "passw", "bundle_") && strings.ContainsAny(value, "0123456789")
}

// hasKeyMaterial reports whether s holds a line's worth of base64 that is too varied to be a hash or a path.
func hasKeyMaterial(s string) bool {
	const minLength, minKeyEntropy = 40, 4.4

	run := 0
	for i := range len(s) + 1 {
		if i < len(s) && (isAlphanumeric(s[i]) || s[i] == '+' || s[i] == '/') {
			run++
			continue
		}

		if run >= minLength && entropy(s[i-run:i]) > minKeyEntropy {
			return true
		}
		run = 0
	}
	return false
}

// containsAny reports whether s holds one of the lower-case parts, in either case.
func containsAny(s string, parts ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
