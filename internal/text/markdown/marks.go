package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markParser reads the marks of emphasis and of struck text, but only at the edges of words. Those inside an
// expression, a name or a path are its characters: 2*3*4, HEAD~3..HEAD~1, pkg/__init__.py.
type markParser struct{ parser.InlineParser }

func (p markParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, position := block.PeekLine()
	if length := max(dunderLength(line), globLength(line)); length > 0 {
		block.Advance(length)
		return ast.NewTextSegment(position.WithStop(position.Start + length))
	}

	node := p.InlineParser.Parse(parent, block, pc)
	mark, ok := node.(*parser.Delimiter)
	if !ok {
		return node
	}

	after := line[mark.Length:]
	isMark := mark.Char != '~' || mark.Length == 2
	mark.CanOpen = mark.CanOpen && isMark && startsWord(mark, before, after)
	mark.CanClose = mark.CanClose && isMark && endsWord(mark, before, after)
	return mark
}

// dunderLength is the length of a name such as __init__ at the start of a line, or zero.
func dunderLength(line []byte) int {
	const longest = 64
	if !bytes.HasPrefix(line, []byte("__")) || !startsWithAlphanumeric(line[2:]) {
		return 0
	}

	end := 2
	for end < min(len(line), longest) && (line[end] == '_' || util.IsAlphaNumeric(line[end])) {
		end++
	}
	if !bytes.HasSuffix(line[:end], []byte("__")) {
		return 0
	}
	return end
}

// globLength is the length of a pattern such as **/test/** at the start of a line, or zero.
func globLength(line []byte) int {
	if !bytes.HasPrefix(line, []byte("**/")) || bytes.HasPrefix(line, []byte("**/**")) {
		return 0
	}

	end := bytes.LastIndex(wordAt(line, 0), []byte("/**"))
	if end < 0 {
		return 0
	}
	return end + len("/**")
}

// startsWord allows a mark next to any letter outside ASCII, since many scripts put no spaces between words.
func startsWord(mark *parser.Delimiter, before rune, after []byte) bool {
	isPattern := mark.Char == '*' && mark.Length == 1 && startsWithAny(after, "./")
	switch {
	case isPattern:
		return false
	case before == '/':
		return mark.Length == 2 && mark.Char != '_' && startsWithAlphanumeric(after) // **yes**/**no**
	}
	return before >= utf8.RuneSelf || unicode.IsSpace(before) || strings.ContainsRune(`([{<>"'*_~|:;,!?-`, before)
}

func endsWord(mark *parser.Delimiter, before rune, after []byte) bool {
	if startsWithAlphanumeric(after) {
		return false
	}

	extensionFollows := startsWithAny(after, ".") && startsWithAlphanumeric(after[1:])
	pathGoesOn := extensionFollows || startsWithAny(after, "/")
	if mark.Char == '_' {
		return !pathGoesOn && !startsWithAny(after, "(")
	}
	return before != '/' || !pathGoesOn
}

func startsWithAny(text []byte, characters string) bool {
	return len(text) > 0 && strings.IndexByte(characters, text[0]) >= 0
}

func startsWithAlphanumeric(text []byte) bool { return len(text) > 0 && util.IsAlphaNumeric(text[0]) }
