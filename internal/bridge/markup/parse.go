package markup

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"agentgram/internal/text/markdown"
)

const (
	maxURL    = 1000
	maxIndent = 24
)

// Parse reads Markdown by the same rules as a wire's pages do. What chat apps cannot show (headings, lists, quotes,
// tables) becomes text.
func Parse(text string) Text {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace(text)
	doc, ok := markdown.Parse(text)
	asWritten := Text{{Text: string(doc.Source)}}
	if !ok {
		return asWritten
	}

	f := flattener{doc: doc, budget: 4 * len(doc.Source), isolates: markdown.HasRightToLeft(text)}
	f.blocks(doc.Root, "", "\n\n")
	f.flush()

	if strings.TrimSpace(f.done.String()) == "" && strings.TrimSpace(text) != "" {
		// Markup with no content, such as a lone "#", was meant as text.
		return asWritten
	}
	return f.done
}

// flattener walks Markdown's tree, and joins neighbouring pieces of one style into a span.
type flattener struct {
	doc markdown.Document
	// budget stops what is written once and shown many times, a link's address or a table's heading, from
	// multiplying the output.
	budget int
	// isolates keeps code running from left to right.
	isolates bool

	done  Text
	style Style
	open  strings.Builder
}

func (f *flattener) add(style Style, text string) {
	if text == "" {
		return
	}
	if style != f.style {
		f.flush()
		f.style = style
	}
	f.open.WriteString(text)
}

func (f *flattener) flush() {
	if f.open.Len() > 0 {
		f.done = append(f.done, Span{f.style, f.open.String()})
		f.open.Reset()
	}
}

func (f *flattener) blocks(parent ast.Node, indent, gap string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node != parent.FirstChild() {
			f.add(Style{}, gap+indent)
		}
		f.block(node, indent)
	}
}

func (f *flattener) block(node ast.Node, indent string) {
	switch node := node.(type) {
	case *ast.Heading:
		f.inlines(node, Style{Bold: true}, indent)
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		code := strings.TrimRight(string(node.Lines().Value(f.doc.Source)), "\n")
		f.add(Style{Block: true, Language: markdown.Language(node, f.doc.Source)}, code)
	case *ast.ThematicBreak:
		f.add(Style{}, "———")
	case *ast.Blockquote:
		f.add(Style{}, "> ")
		f.blocks(node, deeper(indent, "> "), "\n")
	case *ast.List:
		f.list(node, indent)
	case *gfm.Table:
		f.table(node, indent)
	default:
		f.inlines(node, Style{}, indent)
	}
}

func (f *flattener) list(list *ast.List, indent string) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if item != list.FirstChild() {
			f.add(Style{}, "\n"+indent)
		}

		marker := "• "
		if list.IsOrdered() {
			number = markdown.Number(item, number)
			marker = strconv.Itoa(number) + string(list.Marker) + " "
			number++
		}
		f.add(Style{}, marker)
		f.blocks(item, deeper(indent, "  "), "\n")
	}
}

func (f *flattener) inlines(parent ast.Node, style Style, indent string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		f.inline(node, style, indent)
	}
}

func (f *flattener) inline(node ast.Node, style Style, indent string) {
	if bare, ok := node.(*ast.AutoLink); ok && f.touchesWord(bare) {
		f.add(style, "<"+f.doc.Text(bare)+">")
		return
	}
	f.add(style, f.doc.Text(node))

	switch node := node.(type) {
	case *ast.Text:
		if node.SoftLineBreak() || node.HardLineBreak() {
			f.add(Style{}, "\n"+indent)
		}
	case *markdown.Break:
		f.add(Style{}, "\n"+indent)
	case *gfm.TaskCheckBox:
		f.add(style, checkbox(node.IsChecked))
	case *ast.CodeSpan:
		f.code(node, style)
		return
	case *ast.Emphasis:
		style.Italic = style.Italic || node.Level == 1
		style.Bold = style.Bold || node.Level == 2
	case *gfm.Strikethrough:
		style.Strike = true
	case *ast.Link:
		f.link(node, node.Destination, node.Reference != nil, style, indent)
		return
	case *ast.Image:
		f.link(node, node.Destination, node.Reference != nil, style, indent)
		return
	}
	f.inlines(node, style, indent)
}

// touchesWord reports whether only its angle brackets keep an address apart from the text around it.
func (f *flattener) touchesWord(bare *ast.AutoLink) bool {
	source := f.doc.Source
	start := bare.Pos()
	end := start + len(bare.Label(source)) + len("<>")
	if start < 0 || source[start] != '<' {
		return false
	}
	return start > 0 && util.IsAlphaNumeric(source[start-1]) || end < len(source) && util.IsAlphaNumeric(source[end])
}

func checkbox(checked bool) string {
	if checked {
		return "[x] "
	}
	return "[ ] "
}

func (f *flattener) code(node *ast.CodeSpan, around Style) {
	style := Style{Code: true}
	if around.URL != "" {
		style = around
	}

	if !f.isolates {
		f.add(style, f.doc.Code(node))
		return
	}

	// The marks stand outside the code, so that they are not copied with it.
	outside := Style{}
	if around.URL != "" {
		outside = around
	}
	f.add(outside, markdown.StartLeftToRight)
	f.add(style, f.doc.Code(node))
	f.add(outside, markdown.EndLeftToRight)
}

// link writes a link to a web or mail address. The tree has no others, which could mention people or open apps.
func (f *flattener) link(node ast.Node, destination []byte, isReference bool, style Style, indent string) {
	if isReference && !f.spend(len(destination)) {
		f.inlines(node, style, indent) // its definition shows the address
		return
	}

	address := markdown.Unescape(destination)
	switch {
	case node.ChildCount() == 1 && f.doc.Text(node.FirstChild()) == address:
		f.add(style, address)
	case len(address) > maxURL:
		f.inlines(node, style, indent)
		f.add(style, " ("+address+")")
	default:
		style.URL = address
		f.inlines(node, style, indent)
	}
}

// spend takes from the budget, and reports whether there was enough.
func (f *flattener) spend(bytes int) bool {
	f.budget -= bytes
	return f.budget >= 0
}

func deeper(indent, by string) string {
	if len(indent) >= maxIndent {
		return indent
	}
	return indent + by
}
