package markdown

import (
	"bytes"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"
)

// Document is a body as a tree that holds every word of it. Pages, excerpts and chat messages are all written
// from it, so they agree on what is markup and what is text.
//
// Besides goldmark's nodes it has Break and PostRef. An ast.String is text to show as it is. It has no HTML and no
// definitions of links, and each of its links leads to a web or mail address.
type Document struct {
	Source []byte
	Root   ast.Node
}

// Parse reads a body. It reports false for one that is too large, too costly or too deeply nested to lay out,
// whose Source should be shown as it is.
func Parse(body string) (Document, bool) {
	source := []byte(normalise(body))
	root, ok := parse(source)
	d := Document{Source: source, Root: root}
	if !ok {
		return d, false
	}

	// Elements with addresses become links, which may nest without end.
	d.stripElements()
	if deeperThan(root, maxDepth) {
		return d, false
	}

	d.keepLinkText(root, nil)
	d.keepBlockText()
	return d, true
}

// Text returns the text of a node that has some of its own: prose, a string or a bare address.
func (d Document) Text(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Text:
		if n.IsRaw() {
			return string(n.Value(d.Source))
		}
		return Unescape(n.Value(d.Source))
	case *ast.String:
		return string(n.Value)
	case *ast.AutoLink:
		return string(n.Label(d.Source))
	}
	return ""
}

// Code returns the text of a code span.
func (d Document) Code(span *ast.CodeSpan) string {
	var code strings.Builder
	for piece := span.FirstChild(); piece != nil; piece = piece.NextSibling() {
		code.WriteString(d.Text(piece))
	}
	return strings.ReplaceAll(code.String(), "\n", " ")
}

// Unescape resolves Markdown's backslashes and entities.
func Unescape(raw []byte) string {
	if !bytes.ContainsAny(raw, "\\&\x00") {
		return string(raw)
	}

	var escaped output // goldmark resolves them only on the way to HTML
	goldhtml.DefaultWriter.Write(&escaped, raw)
	return html.UnescapeString(escaped.String())
}

// Break ends a line within a block.
type Break struct{ ast.BaseInline }

var kindBreak = ast.NewNodeKind("Break")

func (*Break) Kind() ast.NodeKind { return kindBreak }

func (n *Break) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

// literal is text in which nothing is markup.
func literal(text string) *ast.String {
	n := ast.NewString([]byte(text))
	n.SetRaw(true)
	return n
}

// aside is text that Markdown would not show, such as a link's title, in brackets after what it belongs to.
func aside(text string) *ast.String {
	n := literal(" (" + text + ")")
	n.SetAttributeString("class", []byte("md-aside"))
	return n
}

// note is a block of lines that Markdown would not show.
func note(lines []string) ast.Node {
	n := ast.NewParagraph()
	n.SetAttributeString("class", []byte("md-note"))
	for i, line := range lines {
		if i > 0 {
			n.AppendChild(n, new(Break))
		}
		n.AppendChild(n, literal(line))
	}
	return n
}

// find returns the nodes of one type, in the order in which they were written.
func find[N ast.Node](root ast.Node) []N {
	var found []N
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if wanted, ok := n.(N); ok && entering {
			found = append(found, wanted)
		}
		return ast.WalkContinue, nil
	})
	return found
}

func insertBefore(n, added ast.Node) { n.Parent().InsertBefore(n.Parent(), n, added) }

func insertAfter(n, added ast.Node) { n.Parent().InsertAfter(n.Parent(), n, added) }

func remove(n ast.Node) { n.Parent().RemoveChild(n.Parent(), n) }

func replace(n, with ast.Node) { n.Parent().ReplaceChild(n.Parent(), n, with) }

// unwrap puts a node's children in its place.
func unwrap(n ast.Node) {
	for n.HasChildren() {
		insertBefore(n, n.FirstChild())
	}
	remove(n)
}
