package markup

import (
	"bufio"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	htmlwriter "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

const (
	maxURL      = 1000
	maxIndent   = 24
	maxLanguage = 24
)

// Parse reads Markdown. What chat apps cannot show (headings, lists, quotes, HTML) becomes text.
func Parse(markdown string) Text {
	clean := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")
	source := []byte(clean.Replace(strings.ToValidUTF8(markdown, "\uFFFD")))

	f := flattener{source: source, urlBudget: 4 * len(source)}
	parser := goldmark.New(goldmark.WithExtensions(extension.Strikethrough)).Parser()
	f.blocks(parser.Parse(text.NewReader(source)), "", "\n\n")
	f.flush()

	if strings.TrimSpace(f.done.String()) == "" && strings.TrimSpace(markdown) != "" {
		// Markup with no content, such as a lone "#", was meant as text.
		return Text{{Text: string(source)}}
	}
	return f.done
}

// flattener walks Markdown's tree, and joins neighbouring pieces of one style into a span.
type flattener struct {
	source []byte
	// urlBudget stops one long reference, used many times, from multiplying the output.
	urlBudget int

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
	case *ast.FencedCodeBlock:
		f.add(Style{Block: true, Language: language(node.Language(f.source))}, f.lines(node))
	case *ast.CodeBlock:
		f.add(Style{Block: true}, f.lines(node))
	case *ast.HTMLBlock:
		f.add(Style{}, f.lines(node))
		if node.HasClosure() {
			f.add(Style{}, "\n"+strings.TrimRight(string(node.ClosureLine.Value(f.source)), "\n"))
		}
	case *ast.LinkReferenceDefinition:
		// A line such as "[error]: timeout" reads as one, and must not vanish.
		f.add(Style{}, f.lines(node))
	case *ast.ThematicBreak:
		f.add(Style{}, "———")
	case *ast.Blockquote:
		f.add(Style{}, "> ")
		f.blocks(node, deeper(indent, "> "), "\n")
	case *ast.List:
		f.list(node, indent)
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
			marker = strconv.Itoa(number) + string(list.Marker) + " "
			number++
		}
		f.add(Style{}, marker)
		f.blocks(item, deeper(indent, "  "), "\n")
	}
}

func (f *flattener) inlines(parent ast.Node, style Style, indent string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		inner := style
		switch node := node.(type) {
		case *ast.Text:
			f.add(style, unescape(node.Value(f.source)))
			if node.SoftLineBreak() || node.HardLineBreak() {
				f.add(Style{}, "\n"+indent)
			}
		case *ast.CodeSpan:
			f.code(node, style)
			continue
		case *ast.RawHTML:
			f.add(style, string(node.Segments.Value(f.source)))
		case *ast.AutoLink:
			f.add(style, string(node.Label(f.source)))
		case *ast.Emphasis:
			inner.Italic = inner.Italic || node.Level == 1
			inner.Bold = inner.Bold || node.Level == 2
		case *extast.Strikethrough:
			inner.Strike = true
		case *ast.Link:
			f.link(node, node.Destination, style, indent)
			continue
		case *ast.Image:
			f.link(node, node.Destination, style, indent)
			continue
		}
		f.inlines(node, inner, indent)
	}
}

func (f *flattener) code(node *ast.CodeSpan, around Style) {
	style := Style{Code: true}
	if around.URL != "" {
		style = around
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if piece, ok := child.(*ast.Text); ok {
			f.add(style, strings.ReplaceAll(string(piece.Value(f.source)), "\n", " "))
		}
	}
}

// link keeps only web and mail links live: other schemes can mention people or open apps.
func (f *flattener) link(node ast.Node, destination []byte, style Style, indent string) {
	f.urlBudget -= len(destination)
	if f.urlBudget < 0 {
		f.inlines(node, style, indent)
		return
	}

	address := unescape(destination)
	parsed, err := url.Parse(address)
	switch {
	case !node.HasChildren():
		f.add(style, address)
	case err == nil && len(address) <= maxURL && slices.Contains([]string{"http", "https", "mailto"}, parsed.Scheme):
		style.URL = address
		f.inlines(node, style, indent)
	default:
		f.inlines(node, style, indent)
		f.add(style, " ("+address+")")
	}
}

func (f *flattener) lines(node ast.Node) string {
	return strings.TrimRight(string(node.Lines().Value(f.source)), "\n")
}

// unescape resolves backslashes and entities exactly as goldmark's own renderer does.
func unescape(raw []byte) string {
	var out strings.Builder
	buffer := bufio.NewWriterSize(&out, 64)
	htmlwriter.DefaultWriter.Write(buffer, raw)
	_ = buffer.Flush()
	return html.UnescapeString(out.String())
}

func deeper(indent, by string) string {
	if len(indent) >= maxIndent {
		return indent
	}
	return indent + by
}

func language(name []byte) string {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789+#-"
	lower := strings.ToLower(string(name))
	if len(lower) > maxLanguage || strings.Trim(lower, allowed) != "" {
		return ""
	}
	return lower
}
