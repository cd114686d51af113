package markdown

import (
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
	register(r, ast.KindRawHTML, (*output).element)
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
		o.write(`<p class="md-h md-h`, strconv.Itoa(n.Level), `">`)
	} else {
		o.write("</p>\n")
	}
}

func (o *output) listItem(_ []byte, n *ast.ListItem, entering bool) {
	switch first := n.FirstChild(); {
	case !entering:
		o.write("</li>\n")
	case first != nil && first.FirstChild() != nil && first.FirstChild().Kind() == gfm.KindTaskCheckBox:
		o.write(`<li class="md-task">`)
	default:
		o.write("<li>")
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

func (o *output) table(_ []byte, _ *gfm.Table, entering bool) {
	if entering {
		o.write(`<div class="md-table" tabindex="0" role="group" aria-label="Table"><table>`, "\n")
	} else {
		o.write("</table></div>\n")
	}
}

// element keeps only <br>, the one way to break a line inside a table cell.
func (o *output) element(source []byte, n *ast.RawHTML, entering bool) {
	if entering && isLineBreak(n, source) {
		o.write("<br>")
	}
}
