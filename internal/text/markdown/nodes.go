package markdown

import (
	"bytes"
	"strconv"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

var htmlRenderer = sync.OnceValue(func() renderer.Renderer {
	alignByAttribute := extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)
	return renderer.NewRenderer(renderer.WithNodeRenderers(
		util.Prioritized(html.NewRenderer(), 1000),
		util.Prioritized(extension.NewTableHTMLRenderer(alignByAttribute), 500),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 500),
		util.Prioritized(ownNodes{}, 0),
	))
})

// ownNodes renders the nodes that we show differently from goldmark.
type ownNodes struct{}

func (ownNodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	register(r, ast.KindHeading, (*output).heading)
	register(r, ast.KindListItem, (*output).listItem)
	register(r, gfm.KindTaskCheckBox, (*output).checkbox)
	register(r, gfm.KindTable, (*output).table)
	register(r, ast.KindString, (*output).literal)
	register(r, kindBreak, (*output).lineBreak)
	register(r, kindPostRef, (*output).postRef)
	register(r, ast.KindCodeBlock, (*output).codeBlock)
	register(r, ast.KindFencedCodeBlock, (*output).codeBlock)
	register(r, ast.KindLink, (*output).link)
	register(r, ast.KindImage, (*output).link)
	register(r, ast.KindAutoLink, (*output).link)
}

// register has a kind of node rendered by a method of output, until the HTML grows too large.
func register[N ast.Node](
	r renderer.NodeRendererFuncRegisterer, kind ast.NodeKind, render func(*output, []byte, N, bool),
) {
	r.Register(kind, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		out := w.(*output)
		if out.Len() > out.limit {
			return ast.WalkStop, nil
		}
		render(out, source, n.(N), entering)
		return ast.WalkContinue, nil
	})
}

func (o *output) heading(_ []byte, n *ast.Heading, entering bool) {
	if entering {
		o.write(`<p class="md-h md-h`, strconv.Itoa(n.Level), `"`, attribute(n, "dir"), ">")
	} else {
		o.write("</p>\n")
	}
}

func (o *output) listItem(_ []byte, n *ast.ListItem, entering bool) {
	switch first := n.FirstChild(); {
	case !entering:
		o.write("</li>\n")
	case first != nil && first.FirstChild() != nil && first.FirstChild().Kind() == gfm.KindTaskCheckBox:
		o.write(`<li class="md-task"`, attribute(n, "dir"), attribute(n, "value"), ">")
	default:
		o.write("<li", attribute(n, "dir"), attribute(n, "value"), ">")
	}
}

func (o *output) checkbox(_ []byte, n *gfm.TaskCheckBox, entering bool) {
	switch {
	case !entering:
	case n.IsChecked:
		o.write(`<input type="checkbox" disabled checked aria-label="Done"> `)
	default:
		o.write(`<input type="checkbox" disabled aria-label="To do"> `)
	}
}

func (o *output) table(_ []byte, n *gfm.Table, entering bool) {
	if entering {
		o.write(`<div class="md-table" tabindex="0" role="group" aria-label="Table"`, attribute(n, "dir"))
		o.write("><table>\n")
	} else {
		o.write("</table></div>\n")
	}
}

func (o *output) literal(_ []byte, n *ast.String, entering bool) {
	if !entering {
		return
	}

	escaped := util.EscapeHTML(bytes.ReplaceAll(n.Value, []byte{0}, []byte("\ufffd")))
	if class := attribute(n, "class"); class != "" {
		o.write("<span", class, ">", string(escaped), "</span>")
	} else {
		o.Write(escaped)
	}
}

func (o *output) lineBreak(_ []byte, n *Break, entering bool) {
	if entering {
		o.write("<br", attribute(n, "class"), ">")
	}
}

func (o *output) postRef(_ []byte, n *PostRef, entering bool) {
	if entering {
		o.write(`<a href="`, n.ID.Path(), `">`)
	} else {
		o.write("</a>")
	}
}

// attribute writes one of the attributes that this package sets, if the node has it.
func attribute(n ast.Node, name string) string {
	value, found := n.AttributeString(name)
	if !found {
		return ""
	}
	return " " + name + `="` + string(value.([]byte)) + `"`
}
