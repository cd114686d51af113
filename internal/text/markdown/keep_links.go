package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// keepLinkText shows what the links under a node would hide: titles, and addresses that cannot be followed.
// Outside links it also links the ids of posts. outer is the link that the node stands in, if there is one.
func (d Document) keepLinkText(parent ast.Node, outer *outerLink) {
	var next ast.Node
	for n := parent.FirstChild(); n != nil; n = next {
		next = n.NextSibling()

		switch n := n.(type) {
		case *ast.Link:
			d.keepLink(writtenLink{n, n.Destination, n.Title, n.Reference != nil}, outer)
		case *ast.Image:
			d.keepLink(writtenLink{n, n.Destination, n.Title, n.Reference != nil}, outer)
		case *ast.AutoLink:
			d.keepBareLink(n, outer)
		case *ast.Text:
			if outer == nil && !n.IsRaw() {
				d.linkPostRefs(n)
			}
		default:
			d.keepLinkText(n, outer)
		}
	}
}

// writtenLink is a link or an image.
type writtenLink struct {
	node        ast.Node
	destination []byte
	title       []byte
	isReference bool // its definition shows the address and the title
}

// outerLink collects the asides of the links inside a link, which are shown after it.
type outerLink struct{ asides []string }

func (d Document) keepLink(link writtenLink, outer *outerLink) {
	n := link.node
	href, _ := target(d.Source, n)
	if href == "" || outer != nil {
		d.keepLinkText(n, outer)
		d.unlink(link, outer)
		return
	}

	var inner outerLink
	d.keepLinkText(n, &inner)
	if !d.hasText(n) {
		n.AppendChild(n, literal(href))
	}
	if len(link.title) > 0 && !link.isReference {
		inner.asides = append(inner.asides, Unescape(link.title))
	}
	if len(inner.asides) > 0 {
		insertAfter(n, aside(strings.Join(inner.asides, ", ")))
	}
}

// unlink leaves a link's text, with its address after it. What only looks like a link, as handlers[name](request)
// does, gets its brackets back.
func (d Document) unlink(link writtenLink, outer *outerLink) {
	n := link.node
	address := strings.TrimSpace(Unescape(link.destination) + " " + Unescape(link.title))
	followsName := n.Kind() == ast.KindLink && n.Pos() > 0 && isEndOfName(d.Source[n.Pos()-1])

	switch {
	case link.isReference && outer == nil:
		insertBefore(n, literal("["))
		insertAfter(n, literal("]"))
	case link.isReference:
	case followsName:
		insertBefore(n, literal("["))
		insertAfter(n, literal("]("+address+")"))
	case address == "":
	case outer != nil:
		outer.asides = append(outer.asides, address)
	default:
		insertAfter(n, aside(address))
	}
	unwrap(n)
}

func isEndOfName(c byte) bool { return util.IsAlphaNumeric(c) || c == ']' || c == ')' }

// keepBareLink gives the brackets back to what is no address that we link, such as <std::vector>.
func (d Document) keepBareLink(n *ast.AutoLink, outer *outerLink) {
	href, _ := target(d.Source, n)
	inBrackets := n.Pos() >= 0 && d.Source[n.Pos()] == '<'

	switch {
	case href == "" && inBrackets:
		replace(n, literal("<"+d.Text(n)+">"))
	case href == "" || outer != nil:
		replace(n, literal(d.Text(n)))
	}
}

func (d Document) hasText(n ast.Node) bool {
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if strings.TrimSpace(d.Text(child)) != "" || d.hasText(child) {
			return true
		}
	}
	return false
}
