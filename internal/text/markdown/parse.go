package markdown

import (
	"bytes"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"agentgram/internal/wire"
)

const (
	maxSource = wire.DefaultMaxBody * utf8.UTFMax
	maxDepth  = 40
	maxCells  = maxHTML / len("<td></td>\n")
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	// Without HTML blocks, Markdown between tags is still Markdown, and each tag is judged alone.
	htmlBlocks := parser.NewHTMLBlockParser()
	rawHTML := parser.NewRawHTMLParser()
	tables := boundedTables{extension.NewTableParagraphTransformer()}
	without := func(values []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
		return slices.DeleteFunc(values, func(v util.PrioritizedValue) bool { return v.Value == unwanted })
	}

	return parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), htmlBlocks)...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), rawHTML)...),
		parser.WithInlineParsers(
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(elementParser{rawHTML}, 400),
			util.Prioritized(extension.NewStrikethroughParser(), 500),
			util.Prioritized(extension.NewLinkifyParser(), 999),
		),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithParagraphTransformers(util.Prioritized(tables, 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
})

// parse reports false for a source that should not be laid out. The tree is still good for its text.
func parse(source []byte) (doc ast.Node, ok bool) {
	reader := &boundedReader{Reader: text.NewReader(source[:min(len(source), maxSource)])}
	doc = markdownParser().Parse(reader)
	return doc, len(source) <= maxSource && reader.cells <= maxCells && !deeperThan(doc, maxDepth)
}

func deeperThan(n ast.Node, depth int) bool {
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if depth == 0 || deeperThan(child, depth-1) {
			return true
		}
	}
	return false
}

// boundedReader counts the table cells of the source that it reads.
type boundedReader struct {
	text.Reader
	cells int
}

// boundedTables counts cells before they are made: short rows are padded to the header's width, so
// a few thousand characters could ask for half a million.
type boundedTables struct{ parser.ParagraphTransformer }

func (t boundedTables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	cells := mostCells(paragraph.Lines(), reader.Source())
	bounded := reader.(*boundedReader)
	bounded.cells += cells

	if cells > 0 && bounded.cells <= maxCells {
		t.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

// mostCells is the size of the largest table that a paragraph could be, judged by its lines of dashes.
func mostCells(lines *text.Segments, source []byte) int {
	most := 0
	for i := 1; i < lines.Len(); i++ {
		segment := lines.At(i)
		line := segment.Value(source)
		if len(bytes.Trim(line, "|-: \t\n\v\f\r")) == 0 {
			columns := bytes.Count(line, []byte("|")) + 1
			most = max(most, columns*(lines.Len()-i))
		}
	}
	return most
}
