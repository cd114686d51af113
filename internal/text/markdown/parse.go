package markdown

import (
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
	maxSource = wire.LargestBody * utf8.UTFMax
	maxDepth  = 40
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	// Without HTML blocks, Markdown between tags is still Markdown, and each tag is judged alone.
	blocks := without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())
	for i, block := range blocks {
		if block.Value == parser.NewBlockquoteParser() || block.Value == parser.NewListParser() {
			blocks[i].Value = boundedNesting{block.Value.(parser.BlockParser)}
		}
	}

	rawHTML := parser.NewRawHTMLParser()
	emphasis := parser.NewEmphasisParser()
	inlines := append(without(without(parser.DefaultInlineParsers(), rawHTML), emphasis),
		util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
		util.Prioritized(backslashParser{}, 0),
		util.Prioritized(elementParser{rawHTML}, 400),
		util.Prioritized(markParser{emphasis}, 500),
		util.Prioritized(markParser{extension.NewStrikethroughParser()}, 500),
		util.Prioritized(extension.NewLinkifyParser(), 999),
	)
	for i, inline := range inlines {
		inlines[i].Value = boundedInline{inline.Value.(parser.InlineParser)}
	}

	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(inlines...),
		parser.WithParagraphTransformers(
			util.Prioritized(boundedDefinitions{parser.LinkReferenceParagraphTransformer}, 100),
			util.Prioritized(boundedTables{wholeRows{extension.NewTableParagraphTransformer()}}, 200),
		),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	)
})

func without(values []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(values, func(v util.PrioritizedValue) bool { return v.Value == unwanted })
}

// parse reports false for a source that should not be laid out. The tree is still good for its text.
func parse(source []byte) (doc ast.Node, ok bool) {
	read := source[:min(len(source), maxSource)]
	state := &parseState{
		Context: parser.NewContext(),
		source:  read,
		cells:   maxHTML(read) / len("<td></td>\n"),
		steps:   maxSteps,
	}

	doc = markdownParser().Parse(text.NewReader(read), parser.WithContext(state))
	return doc, len(source) <= maxSource && !state.exhausted() && !deeperThan(doc, maxDepth)
}

// parseState is what one parse has left to spend, and what it has learnt of its source. goldmark hands it to
// our parsers as their context.
type parseState struct {
	parser.Context
	source []byte

	cells int // of tables
	steps int

	block   ast.Node // whose inline markup is being read
	marks   int      // of that block, so far
	escapes int      // escaped pipes in tables, so far
}

func stateOf(pc parser.Context) *parseState { return pc.(*parseState) }

func (s *parseState) exhausted() bool { return s.cells < 0 || s.steps < 0 }

func deeperThan(n ast.Node, depth int) bool {
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if depth == 0 || deeperThan(child, depth-1) {
			return true
		}
	}
	return false
}
