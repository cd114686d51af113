package markup

import (
	"strings"
	"unicode/utf8"
)

// Literal writes text as Markdown that shows exactly that text.
func Literal(text string) string {
	// A quotation mark is no markup, and a backslash before it would be shown.
	const punctuation = "!#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune(punctuation, r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// Excerpt puts text on one line of at most limit characters, with an ellipsis if it was cut.
func Excerpt(text string, limit int) string {
	line := strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(line) <= limit {
		return line
	}
	return strings.TrimSpace(string([]rune(line)[:limit-1])) + "…"
}

// FenceDiff is Fence for a diff, which some apps colour.
func FenceDiff(diff string) string { return strings.Replace(Fence(diff), "\n", "diff\n", 1) }
