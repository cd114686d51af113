package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"golang.org/x/text/unicode/bidi"
)

// Between these, code in plain text keeps its order in a sentence that runs from right to left. Without them
// --force would read force--.
const (
	StartLeftToRight = "\u2066"
	EndLeftToRight   = "\u2069"
)

// HasRightToLeft reports whether any of the text is in a script such as Hebrew or Arabic.
func HasRightToLeft(text string) bool { return strings.ContainsFunc(text, isRightToLeft) }

func isRightToLeft(r rune) bool {
	if r < utf8.RuneSelf || !unicode.IsLetter(r) {
		return false
	}
	properties, _ := bidi.LookupRune(r)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL
}

// setDirections has each block under a node run in the direction of its own first word, and code and addresses
// from left to right. It uses attributes, since a feed's reader has none of our styles.
func (d Document) setDirections(parent ast.Node, inherited string) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		direction := inherited
		switch {
		case n.Kind() == ast.KindCodeSpan || n.Kind() == ast.KindAutoLink:
			direction = "ltr"
		case n.Type() == ast.TypeBlock && n.Kind() != ast.KindTextBlock:
			direction = d.directionOf(n, inherited)
		}

		if direction != inherited {
			n.SetAttributeString("dir", []byte(direction))
		}
		d.setDirections(n, direction)
	}
}

// directionOf is that of the first letter under a node, outside code and addresses.
func (d Document) directionOf(n ast.Node, otherwise string) string {
	if n.Kind() == ast.KindCodeSpan || n.Kind() == ast.KindAutoLink {
		return otherwise
	}

	for _, r := range d.Text(n) {
		if isRightToLeft(r) {
			return "rtl"
		}
		if unicode.IsLetter(r) {
			return "ltr"
		}
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if direction := d.directionOf(child, ""); direction != "" {
			return direction
		}
	}
	return otherwise
}
