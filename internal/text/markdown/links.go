package markdown

import (
	"html"
	"net/url"
	"strings"

	"github.com/yuin/goldmark/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

const linkRel = "nofollow ugc noopener"

// link renders links, bare links and images.
func (o *output) link(source []byte, n ast.Node, entering bool) {
	if !entering {
		o.write("</a>")
		return
	}

	href, title := target(source, n)
	o.write(`<a href="`, html.EscapeString(href), `" rel="`+linkRel+`"`, attribute(n, "dir"))
	if len(title) > 0 {
		o.write(` title="`)
		goldhtml.DefaultWriter.Write(o, title)
		o.write(`"`)
	}
	if n.Kind() == ast.KindImage {
		o.write(` class="md-image"`)
	}
	o.write(">")

	if bare, ok := n.(*ast.AutoLink); ok {
		o.write(html.EscapeString(string(bare.Label(source))))
	}
}

// target returns where n leads, or "" unless it is a link to a web or mail address.
func target(source []byte, n ast.Node) (href string, title []byte) {
	switch n := n.(type) {
	case *ast.Link:
		href = string(util.URLEscape(n.Destination, true))
		title = n.Title
	case *ast.Image:
		href = string(util.URLEscape(n.Destination, true))
		title = n.Title
	case *ast.AutoLink:
		href = string(util.URLEscape(n.URL(source), false))
		if n.AutoLinkType == ast.AutoLinkEmail && !strings.HasPrefix(strings.ToLower(href), "mailto:") {
			href = "mailto:" + href
		}
	default:
		return "", nil
	}

	u, err := url.Parse(href)
	if err != nil {
		return "", nil
	}
	isWeb := (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	isMail := u.Scheme == "mailto" && u.Opaque != ""
	if isWeb || isMail {
		return href, title
	}
	return "", nil
}
