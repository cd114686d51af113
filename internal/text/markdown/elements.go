package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// elementNames are those of HTML, past and present, between spaces.
const elementNames = " " +
	"a abbr acronym address applet area article aside audio b base bdi bdo big blink blockquote body br button " +
	"canvas caption center cite code col colgroup data datalist dd del details dfn dialog div dl dt em embed " +
	"fieldset figcaption figure font footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i " +
	"iframe img input ins kbd label legend li link main map mark marquee math menu meta meter nav noembed " +
	"noframes noscript object ol optgroup option output p param picture plaintext pre progress q rp rt ruby s " +
	"samp script search section select slot small source span strike strong style sub summary sup svg table tbody " +
	"td template textarea tfoot th thead time title tr track tt u ul var video wbr xmp "

// elementParser takes only the tags of HTML elements, which are then not rendered. Whatever else
// stands in angle brackets, comments included, is left to be text.
type elementParser struct{ parser.InlineParser }

func (p elementParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	name, rest := tagName(line)
	if name == "" || !strings.Contains(elementNames, " "+strings.ToLower(name)+" ") {
		return nil
	}

	opensWithoutAttributes := line[1] != '/' && bytes.HasPrefix(rest, []byte(">"))
	if opensWithoutAttributes && typeArgument(name, block, pc) {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

// typeArgument tells Option<Table> and Array<object> from an element that is opened here.
func typeArgument(name string, block text.Reader, pc parser.Context) bool {
	before := block.PrecendingCharacter()
	afterName := before < 0x80 && util.IsAlphaNumeric(byte(before))
	lower := strings.ToLower(name)
	likeType := name != lower && (len(name) == 1 || name != strings.ToUpper(name))
	return (afterName || likeType) && lower != "br" && !stateOf(pc).closes(name)
}

// tagName reads the name that follows the "<" or "</" at the start of tag.
func tagName(tag []byte) (name string, rest []byte) {
	tag = bytes.TrimPrefix(tag[1:], []byte("/"))
	end := 0
	for end < len(tag) && (util.IsAlphaNumeric(tag[end]) || tag[end] == '-') {
		end++
	}
	return string(tag[:end]), tag[end:]
}

func isLineBreak(n *ast.RawHTML, source []byte) bool {
	first := n.Segments.At(0)
	name, _ := tagName(source[first.Start:first.Stop])
	return strings.EqualFold(name, "br")
}
