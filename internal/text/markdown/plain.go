package markdown

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"

	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// Plain returns a body's words on one line, without markup, in at most maxChars code points. It is
// text, not HTML: escape it like any other.
func Plain(body string, maxChars int) string {
	words := strings.Fields(flatten(body, true))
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

// flatten returns the text that a body shows, with or without its code, bare addresses and the like.
func flatten(body string, withLiterals bool) string {
	doc, ok := Parse(body)
	if !ok && withLiterals {
		return invisible.Spell(string(doc.Source))
	}

	f := flattener{doc: doc, withLiterals: withLiterals, isolates: withLiterals && HasRightToLeft(body)}
	_ = ast.Walk(doc.Root, f.visit)
	f.spellPending()
	return f.done.String()
}

type flattener struct {
	doc          Document
	withLiterals bool
	isolates     bool // code is kept running left to right

	done    strings.Builder
	pending strings.Builder // not spelled yet: the marks that isolate code must not be
}

func (f *flattener) visit(n ast.Node, entering bool) (ast.WalkStatus, error) {
	if n.Type() == ast.TypeBlock {
		f.pending.WriteByte(' ')
	}
	if !entering {
		return ast.WalkContinue, nil
	}

	switch n := n.(type) {
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		f.code(strings.TrimSpace(string(n.Lines().Value(f.doc.Source))))
	case *ast.CodeSpan:
		f.code(f.doc.Code(n))
		return ast.WalkSkipChildren, nil
	case *ast.AutoLink, *ast.String:
		f.literal(f.doc.Text(n))
	case *Break:
		f.pending.WriteByte(' ')
	case *ast.Text:
		f.pending.WriteString(f.doc.Text(n))
		if n.SoftLineBreak() || n.HardLineBreak() {
			f.pending.WriteByte(' ')
		}
	}
	return ast.WalkContinue, nil
}

func (f *flattener) literal(text string) {
	if !f.withLiterals {
		text = " "
	}
	f.pending.WriteString(text)
}

func (f *flattener) code(text string) {
	if !f.isolates {
		f.literal(text)
		return
	}
	f.spellPending()
	f.done.WriteString(StartLeftToRight + invisible.Spell(text) + EndLeftToRight)
}

func (f *flattener) spellPending() {
	text := f.pending.String()
	if f.withLiterals {
		text = invisible.Spell(text)
	}
	f.done.WriteString(text)
	f.pending.Reset()
}
