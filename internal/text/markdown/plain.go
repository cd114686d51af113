package markdown

import (
	"html"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// Plain returns a body's words on one line, without markup, in at most maxChars code points. It is
// text, not HTML: escape it like any other.
func Plain(body string, maxChars int) string {
	words := strings.Fields(invisible.Spell(flatten(body, true)))
	return shorten(strings.Join(words, " "), maxChars)
}

// shorten cuts s to maxChars with an ellipsis, after a whole word if one ends nearby.
func shorten(s string, maxChars int) string {
	const nearby = 20
	if cut := wire.FirstChars(s, maxChars); cut == s || cut == "" {
		return cut
	}

	cut := wire.FirstChars(s, maxChars-1)
	space := strings.LastIndexByte(s[:len(cut)+1], ' ')
	if space > max(len(cut)/2, len(cut)-nearby) {
		cut = cut[:space]
	}
	return strings.TrimRightFunc(cut, func(r rune) bool { return r == ' ' || unicode.Is(unicode.Cf, r) }) + "…"
}

// flatten returns the text that a body shows, with or without its code and bare addresses.
func flatten(body string, withLiterals bool) string {
	source := []byte(normalise(body))
	doc, _ := parse(source)

	var escaped output // goldmark resolves backslashes and entities only on the way to HTML
	literal := func(text []byte) {
		if !withLiterals {
			text = []byte(" ")
		}
		goldhtml.DefaultWriter.RawWrite(&escaped, text)
	}

	_ = ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if n.Type() == ast.TypeBlock {
			escaped.write(" ")
		}
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			literal(n.Lines().Value(source))
		case *ast.AutoLink:
			literal(n.Label(source))
		case *ast.RawHTML:
			if isLineBreak(n, source) {
				escaped.write(" ")
			}
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				literal(n.Value(source))
			} else {
				goldhtml.DefaultWriter.Write(&escaped, n.Value(source))
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				escaped.write(" ")
			}
		}
		return ast.WalkContinue, nil
	})
	return html.UnescapeString(escaped.String())
}
