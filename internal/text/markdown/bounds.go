package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// Several of goldmark's parsers take time that grows with the square of their input. The wrappers in this file
// charge each for the most that it can have done, and stop parsing when the body has spent maxSteps. A count, unlike
// a clock, gives the same result on a busy machine. A step is about one byte or node visited. The longest body of
// ordinary paragraphs, lists and tables needs a small part of them.
const maxSteps = 64 << 20

// nodeSteps is what it costs to allocate, as an open list or an unclosed code span does for each line.
const nodeSteps = 200

// boundedNesting opens no quote or list below the depth at which the body is shown as text anyway.
type boundedNesting struct{ parser.BlockParser }

func (p boundedNesting) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxDepth+1 {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

func (p boundedNesting) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	state := stateOf(pc)
	state.steps -= nodeSteps
	if state.steps < 0 {
		return parser.Close
	}
	return p.BlockParser.Continue(node, reader, pc)
}

// boundedInline charges for the markup inside one block.
type boundedInline struct{ parser.InlineParser }

func (p boundedInline) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	state := stateOf(pc)
	if state.steps < 0 {
		return nil
	}
	if state.block != parent {
		state.block = parent
		state.marks = 0
	}

	line, position := block.PeekLine()
	node := p.InlineParser.Parse(parent, block, pc)
	lines := parent.Lines()

	// The end of an emphasis or a link looks back over the marks before it, and a link over the block's lines too.
	switch line[0] {
	case '*', '_', '~':
		state.marks++
		state.steps -= state.marks
	case ']':
		state.marks++
		state.steps -= state.marks + lines.Len()
	}

	// What was opened and never closed may have been read to the end of the block.
	unclosed := node == nil || node.Kind() == ast.KindText
	if unclosed && looksAhead(line) {
		state.steps -= lines.At(lines.Len()-1).Stop - position.Start + nodeSteps*lines.Len()
	}
	return node
}

func looksAhead(line []byte) bool {
	opensTag := line[0] == '<' && len(line) > 1 && line[1] != ' '
	return opensTag || line[0] == '`' || bytes.HasPrefix(line, []byte("]("))
}

// CloseBlock passes on the call by which the link parser drops its open brackets.
func (p boundedInline) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// boundedDefinitions charges for the definitions of links, each of which goes over its paragraph's lines.
type boundedDefinitions struct{ parser.ParagraphTransformer }

func (t boundedDefinitions) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	state := stateOf(pc)
	lines := paragraph.Lines()
	state.steps -= 4 * countIn(lines, state.source, "]:") * lines.Len()

	if state.steps >= 0 {
		t.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

// boundedTables counts cells before they are made: short rows are padded to the header's width, so
// a few thousand characters could ask for half a million.
type boundedTables struct{ parser.ParagraphTransformer }

func (t boundedTables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	state := stateOf(pc)
	cells := mostCells(paragraph.Lines(), state.source)
	if cells == 0 {
		return
	}
	state.cells -= cells

	// Each escaped pipe is compared with those of all tables.
	escapes := countIn(paragraph.Lines(), state.source, `\|`)
	state.escapes += escapes
	state.steps -= 4 * escapes * state.escapes

	if !state.exhausted() {
		t.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

func countIn(lines *text.Segments, source []byte, wanted string) (n int) {
	for i := range lines.Len() {
		line := lines.At(i)
		n += bytes.Count(source[line.Start:line.Stop], []byte(wanted))
	}
	return n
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
