// Package manual_test keeps the manual true: its links lead somewhere, and the commands of the README and the
// tutorial work as they are written.
package manual_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const checkout = "../.."

// page is what the tests need of a Markdown file.
type page struct {
	anchors []string
	links   []string
	blocks  []block
}

// block is a fenced block of code.
type block struct {
	language string
	text     string
}

func readPage(t *testing.T, path string) page {
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))

	var p page
	err = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			p.anchors = append(p.anchors, anchor(string(node.Lines().Value(source))))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	require.NoError(t, err)
	return p
}

// anchor names a heading as GitHub does.
func anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '-':
			return '-'
		case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

func TestEveryRelativeLinkLeadsToAFileAndAHeading(t *testing.T) {
	pages := map[string]page{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(checkout, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			pages[path] = readPage(t, path)
		}
	}

	for path, p := range pages {
		for _, link := range p.links {
			address, err := url.Parse(link)
			require.NoError(t, err, path)
			if address.IsAbs() {
				continue
			}

			target := path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(path), address.Path)
			}
			_, err = os.Stat(target)
			assert.NoError(t, err, "%s links to %s", path, link)
			if address.Fragment != "" {
				assert.Contains(t, pages[target].anchors, address.Fragment, "%s links to %s", path, link)
			}
		}
	}
}
