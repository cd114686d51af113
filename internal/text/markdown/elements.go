package markdown

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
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

// elementParser takes only the tags of HTML elements. Whatever else stands in angle brackets, comments included,
// is left to be text.
type elementParser struct{ parser.InlineParser }

func (p elementParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	name, _ := tagName(line)
	if !isAmong(elementNames, name) {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

func isAmong(names, name string) bool {
	return name != "" && strings.Contains(names, " "+strings.ToLower(name)+" ")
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

// tag is one HTML tag of a body.
type tag struct {
	node       *ast.RawHTML
	text       string
	name       string
	attributes string
	partner    *tag // the tag that closes or opens it
}

func (t *tag) isClosing() bool { return strings.HasPrefix(t.text, "</") }

func (t *tag) start() int { return t.node.Segments.At(0).Start }

func (t *tag) end() int { return t.node.Segments.At(t.node.Segments.Len() - 1).Stop }

// stripElements reduces each element that has its closing tag to its text, and makes all other tags text.
// The attributes of stripped elements are listed at the end.
func (d Document) stripElements() {
	if !bytes.Contains(d.Source, []byte("<")) {
		return
	}

	tags := d.pairedTags()
	var attributes []string
	gaps := map[ast.Node]gap{}
	for _, t := range tags {
		switch {
		case t.partner == nil && d.isLineBreak(t):
			replace(t.node, new(Break))
		case t.partner == nil:
			replace(t.node, literal(t.text))
		case t.isClosing():
			opening := t.partner
			d.markRaised(opening, t)
			linkAddress(opening, t)
			if opening.attributes != "" {
				attributes = append(attributes, "<"+opening.name+" "+opening.attributes+">")
			}
			gaps[opening.node] = gapAround(t.name)
			gaps[t.node] = gapAround(t.name)
		}
	}

	if len(gaps) > 0 {
		d.replaceByGaps(gaps)
	}
	if len(attributes) > 0 {
		d.Root.AppendChild(d.Root, note([]string{"HTML attributes: " + strings.Join(attributes, " ")}))
	}
}

// pairedTags returns the body's tags, each closing one paired with the nearest open one of the same spelling.
func (d Document) pairedTags() []*tag {
	var tags []*tag
	open := map[string][]*tag{}
	for _, node := range find[*ast.RawHTML](d.Root) {
		written := node.Segments.Value(d.Source)
		name, rest := tagName(written)
		t := &tag{node: node, text: string(written), name: name}
		t.attributes = strings.TrimSpace(strings.TrimSuffix(string(rest), ">"))
		tags = append(tags, t)

		waiting := open[name]
		switch {
		case !t.isClosing() && !strings.HasSuffix(" "+t.attributes, " /"):
			open[name] = append(waiting, t)
		case t.isClosing() && len(waiting) > 0:
			t.partner = waiting[len(waiting)-1]
			t.partner.partner = t
			open[name] = waiting[:len(waiting)-1]
		}
	}
	return tags
}

// isLineBreak tells a <br> that ends a line, as it must in a table's cell, from one that a sentence speaks of.
func (d Document) isLineBreak(t *tag) bool {
	if !strings.EqualFold(t.name, "br") || strings.Trim(t.attributes, "/") != "" || t.node.PreviousSibling() == nil {
		return false
	}
	touchesText := t.start() > 0 && !util.IsSpace(d.Source[t.start()-1])
	return touchesText || t.node.Parent().Kind() == gfm.KindTableCell
}

// markRaised writes a power as 2^10 and an index as x_i, with brackets where their end would not be clear.
func (d Document) markRaised(opening, closing *tag) {
	var mark string
	switch strings.ToLower(opening.name) {
	case "sup":
		mark = "^"
	case "sub":
		mark = "_"
	default:
		return
	}

	inside := d.Source[opening.end():closing.start()]
	isOneWord := !bytes.ContainsFunc(inside, func(r rune) bool { return !isWordRune(r) })
	wordFollows := closing.end() < len(d.Source) && util.IsAlphaNumeric(d.Source[closing.end()])
	if !isOneWord || wordFollows {
		mark += "("
		insertBefore(closing.node, literal(")"))
	}
	insertAfter(opening.node, literal(mark))
}

var addressAttribute = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|\s)(?:href|src|cite)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))`)
})

// linkAddress makes an element's text a link to its address, which it takes out of the attributes.
func linkAddress(opening, closing *tag) {
	match := addressAttribute().FindStringSubmatch(opening.attributes)
	if match == nil {
		return
	}
	opening.attributes = strings.TrimSpace(strings.Replace(opening.attributes, match[0], "", 1))

	link := ast.NewLink()
	link.Destination = []byte(match[1] + match[2] + match[3])

	// A link cannot span blocks. The address of an element that does is shown at its start.
	if opening.node.Parent() == closing.node.Parent() {
		for opening.node.NextSibling() != closing.node {
			link.AppendChild(link, opening.node.NextSibling())
		}
	}
	insertAfter(opening.node, link)
}
