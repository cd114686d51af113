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

// link renders links, bare links and images. One that may not be followed keeps only its text.
func (o *output) link(source []byte, n ast.Node, entering bool) {
	href, title := target(source, n)
	linked := href != "" && !insideLink(source, n)
	if !entering {
		if linked {
			o.write("</a>")
		}
		return
	}

	if linked {
		o.write(`<a href="`, html.EscapeString(href), `" rel="`+linkRel+`"`)
		if len(title) > 0 {
			o.write(` title="`)
			goldhtml.DefaultWriter.Write(o, title)
			o.write(`"`)
		}
		if n.Kind() == ast.KindImage {
			o.write(` class="md-image"`)
		}
		o.write(">")
	}

	if bare, ok := n.(*ast.AutoLink); ok {
		o.write(html.EscapeString(string(bare.Label(source))))
	} else if !n.HasChildren() {
		o.write(html.EscapeString(href))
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

func insideLink(source []byte, n ast.Node) bool {
	for n = n.Parent(); n != nil; n = n.Parent() {
		if href, _ := target(source, n); href != "" {
			return true
		}
	}
	return false
}
