package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// backslashParser keeps the backslashes of paths, patterns and quoted JSON, which Markdown would read as escapes:
// C:\Users\ana\.cache, \\server\share, \d+\.\d+, {\"id\": 1}.
type backslashParser struct{}

func (backslashParser) Trigger() []byte { return []byte{'\\'} }

func (backslashParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, position := block.PeekLine()
	if len(line) < 2 || !util.IsPunct(line[1]) {
		return nil
	}

	if line[1] != '"' && !hasPlainBackslash(wordAt(block.Source(), position.Start)) {
		return nil
	}

	block.Advance(2)
	return literal(string(line[:2]))
}

// wordAt returns the text between the spaces around a position. It looks only so far, to keep parsing linear.
func wordAt(source []byte, position int) []byte {
	const reach = 80

	start := position
	for start > max(0, position-reach) && !util.IsSpace(source[start-1]) {
		start--
	}
	end := position
	for end < min(len(source), position+reach) && !util.IsSpace(source[end]) {
		end++
	}
	return source[start:end]
}

// hasPlainBackslash reports whether a letter or a digit follows a backslash that is not escaped itself. Whoever
// wrote that was not escaping Markdown.
func hasPlainBackslash(word []byte) bool {
	for {
		_, after, found := bytes.Cut(word, []byte(`\`))
		if !found || len(after) == 0 {
			return false
		}
		if startsWithAlphanumeric(after) {
			return true
		}
		word = after[1:]
	}
}
