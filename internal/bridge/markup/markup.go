// Package markup turns Markdown into a flat run of styled spans, which can be cut to a chat
// app's length limit and then written in that app's own syntax.
package markup

import (
	"strings"
	"unicode/utf16"
)

// Style is how a span looks. Code and Block exclude every other style.
type Style struct {
	Italic, Bold, Strike bool
	URL                  string
	Code, Block          bool
	Language             string
}

// Span is a non-empty piece of text in one style.
type Span struct {
	Style
	Text string
}

// Text is a whole message, or one part of it.
type Text []Span

// String returns what a reader sees, without any styling.
func (t Text) String() string {
	var out strings.Builder
	for _, span := range t {
		out.WriteString(span.Text)
	}
	return out.String()
}

// Plain is like String, but keeps the address of each link after its label.
func (t Text) Plain() string {
	return Syntax{Link: LinkInBrackets}.Write(t)
}

// Length counts UTF-16 units, the strictest measure that any provider uses.
func Length(s string) int {
	units := 0
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return units
}

// Fence wraps text in a Markdown code block that nothing inside it can close.
func Fence(text string) string {
	longest := 2
	run := 0
	for _, r := range text {
		if r == '`' {
			run++
		} else {
			run = 0
		}
		longest = max(longest, run)
	}

	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + text + "\n" + fence
}
