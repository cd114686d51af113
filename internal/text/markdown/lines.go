package markdown

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
)

// shortestWrappedLine is in bytes. Nobody wraps prose narrower, so a shorter line was ended on purpose.
const shortestWrappedLine = 50

// keepLines ends the lines that their author ended, as in a trace or a log pasted with no fence. Markdown would
// join them all, which suits only prose that was wrapped to a width.
func (d Document) keepLines() {
	for _, line := range find[*ast.Text](d.Root) {
		if !line.SoftLineBreak() || line.HardLineBreak() || d.isWrapped(line) {
			continue
		}

		kept := new(Break)
		kept.SetAttributeString("class", []byte("md-line"))
		insertAfter(line, kept)
	}
}

// isWrapped reports whether a line is long, and the next one goes on with words.
func (d Document) isWrapped(line *ast.Text) bool {
	end := line.Segment.Stop
	recent := d.Source[max(0, end-shortestWrappedLine):end]
	if len(recent) < shortestWrappedLine || bytes.ContainsRune(recent, '\n') {
		return false
	}

	_, next, _ := bytes.Cut(d.Source[end:], []byte("\n"))
	if isNested(line) {
		next = bytes.TrimLeft(next, " \t>")
	}
	first, _ := utf8.DecodeRune(next)
	isFrame := bytes.HasPrefix(next, []byte("at ")) && bytes.ContainsAny(wordAt(next, len("at ")), ".(")
	isLink := first == '[' && bytes.Contains(next[:min(len(next), shortestWrappedLine)], []byte("]("))
	return !isFrame && (isLink || unicode.IsLetter(first) || startsWithAny(next, "`*_(\""))
}

// isNested reports whether text is in a list or a quote, where an indent says nothing about its line.
func isNested(n ast.Node) bool {
	for n.Type() == ast.TypeInline {
		n = n.Parent()
	}
	return n.Parent().Kind() != ast.KindDocument
}

// keepSigns shows the signs of a diff that has no fence. Markdown reads its lines as lists, all with one bullet.
func keepSigns(list *ast.List) {
	isOpposite := func(n ast.Node) bool {
		other, ok := n.(*ast.List)
		return ok && (list.Marker == '-' && other.Marker == '+' || list.Marker == '+' && other.Marker == '-')
	}
	if !isOpposite(list.PreviousSibling()) && !isOpposite(list.NextSibling()) {
		return
	}

	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		line := item.FirstChild()
		if line == nil || !line.HasChildren() || line.FirstChild().Type() != ast.TypeInline {
			continue
		}

		sign := literal(string(list.Marker) + " ")
		sign.SetAttributeString("class", []byte("md-aside"))
		insertBefore(line.FirstChild(), sign)
	}
}
