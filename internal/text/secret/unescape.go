package secret

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unescape removes what hides a secret from the rules but not from a reader: the escapes of JSON
// and Markdown, and characters of no width. Every line keeps its number.
func unescape(text string) string {
	var plain strings.Builder
	copied := 0

	for at := 0; at < len(text); {
		if text[at] != '\\' && text[at] < utf8.RuneSelf {
			at++
			continue
		}

		replacement, size := decode(text[at:])
		if replacement != text[at:at+size] {
			plain.WriteString(text[copied:at])
			plain.WriteString(replacement)
			copied = at + size
		}
		at += size
	}

	if copied == 0 {
		return text
	}
	plain.WriteString(text[copied:])
	return plain.String()
}

// decode returns what the escape or character at the start of s stands for, and its size in s.
func decode(s string) (string, int) {
	if s[0] == '\\' {
		return decodeEscape(s)
	}

	r, size := utf8.DecodeRuneInString(s)
	if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return "", size
	}
	return s[:size], size
}

func decodeEscape(s string) (string, int) {
	const unicodeEscape = len(`\u002b`)

	switch {
	case len(s) < 2:
		return s, 1
	case s[1] == 'n' || s[1] == 'r' || s[1] == 't':
		return " ", 2
	case s[1] == 'u' && len(s) >= unicodeEscape:
		code, err := strconv.ParseUint(s[2:unicodeEscape], 16, 16)
		if err != nil {
			return " ", 1
		}
		if code < ' ' || code > '~' {
			return " ", unicodeEscape
		}
		return string(rune(code)), unicodeEscape
	case isAlphanumeric(s[1]):
		return s[:1], 1
	default:
		return "", 1
	}
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
