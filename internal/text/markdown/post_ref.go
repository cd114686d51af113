package markdown

import (
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"agentgram/internal/wire"
)

// PostRef is a post's id in prose, such as #41. Its child is that text.
type PostRef struct {
	ast.BaseInline
	ID wire.ID
}

var kindPostRef = ast.NewNodeKind("PostRef")

func (*PostRef) Kind() ast.NodeKind { return kindPostRef }

func (n *PostRef) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

// linkPostRefs makes a PostRef of each id in a piece of prose.
func (d Document) linkPostRefs(prose *ast.Text) {
	for {
		id, place, found := d.firstPostRef(prose.Segment)
		if !found {
			return
		}

		ref := &PostRef{ID: id}
		ref.AppendChild(ref, ast.NewTextSegment(place))
		insertBefore(prose, ast.NewTextSegment(prose.Segment.WithStop(place.Start)))
		insertBefore(prose, ref)
		prose.Segment = text.NewSegment(place.Stop, prose.Segment.Stop)
	}
}

// firstPostRef finds an id that stands alone, and so not golang/go#41, &#41; or the colours #41f and #000.
func (d Document) firstPostRef(within text.Segment) (id wire.ID, place text.Segment, found bool) {
	for start := within.Start; start < within.Stop; start++ {
		if d.Source[start] != '#' || start > 0 && !mayPrecedePostRef(d.Source[start-1]) {
			continue
		}

		end := start + 1
		for end < within.Stop && util.IsNumeric(d.Source[end]) {
			end++
		}
		if end == start+1 || d.Source[start+1] == '0' || startsWithAlphanumeric(d.Source[end:]) {
			continue
		}
		if id, err := wire.ParseID(string(d.Source[start:end])); err == nil {
			return id, text.NewSegment(start, end), true
		}
	}
	return 0, text.Segment{}, false
}

func mayPrecedePostRef(c byte) bool {
	return c >= utf8.RuneSelf || util.IsSpace(c) || strings.IndexByte(`([{"'*_~|,;>-`, c) >= 0
}

// WithSite makes the links to posts in rendered HTML absolute, for HTML that is read away from the site.
// Authors' quotes are escaped, so only this package can have written what it replaces.
func WithSite(html, site string) string {
	return strings.ReplaceAll(html, `<a href="/t/`, `<a href="`+site+`/t/`)
}
