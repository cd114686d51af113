package markdown

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// keepBlockText shows what Markdown's blocks would hide: the definitions of links, which a log's line such as
// "[error]: timeout" also reads as; the words after a fence; and the numbers that a list's items were given.
func (d Document) keepBlockText() {
	_ = ast.Walk(d.Root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if n.Type() == ast.TypeInline {
			return ast.WalkSkipChildren, nil
		}
		if entering {
			d.keepTextOfChildren(n)
		}
		return ast.WalkContinue, nil
	})
}

func (d Document) keepTextOfChildren(parent ast.Node) {
	var next ast.Node
	for n := parent.FirstChild(); n != nil && n.Type() == ast.TypeBlock; n = next {
		next = n.NextSibling()

		switch n := n.(type) {
		case *ast.LinkReferenceDefinition:
			next = d.keepDefinitions(n)
		case *ast.FencedCodeBlock:
			if info := infoOf(n, d.Source); info != "" && !isLanguageName(info) {
				insertBefore(n, note([]string{info}))
			}
		case *ast.List:
			d.keepNumbers(n)
			keepSigns(n)
		}
	}
}

// keepDefinitions makes one note of a run of definitions, and returns the block after it.
func (d Document) keepDefinitions(first ast.Node) (next ast.Node) {
	lines := d.linesOf(first)
	next = first.NextSibling()
	for next != nil && next.Kind() == first.Kind() {
		lines = append(lines, d.linesOf(next)...)
		remove(next)
		next = first.NextSibling()
	}

	replace(first, note(lines))
	return next
}

func (d Document) linesOf(n ast.Node) []string {
	var lines []string
	for i := range n.Lines().Len() {
		line := n.Lines().At(i)
		lines = append(lines, strings.TrimSpace(string(line.Value(d.Source))))
	}
	return lines
}

// firstLongNumber is the first that is too wide for a list's margin.
const firstLongNumber = 100

// keepNumbers notes each item's number that counting on would change. One that repeats the number before it
// is counted on, since that is how many people write lists.
func (d Document) keepNumbers(list *ast.List) {
	if !list.IsOrdered() {
		return
	}

	shown := list.Start - 1
	lastWritten := -1
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		shown++
		written, ok := d.numberAt(item.Pos())
		if ok && written != shown && written != lastWritten {
			shown = written
			item.SetAttributeString("value", []byte(strconv.Itoa(written)))
		}
		lastWritten = written

		if shown >= firstLongNumber {
			list.SetAttributeString("class", []byte("md-long"))
		}
	}
}

// numberAt reads the number of the item at a position. After a tab, that may be a little way into the number.
func (d Document) numberAt(position int) (int, bool) {
	const digits = "0123456789"
	position = min(max(position, 0), len(d.Source))
	start := len(bytes.TrimRight(d.Source[:position], digits))
	end := len(d.Source) - len(bytes.TrimLeft(d.Source[position:], digits))

	number, err := strconv.Atoi(string(d.Source[start:end]))
	return number, err == nil
}

// Number is the number to show for an item of an ordered list, given the one that counting on would give it.
func Number(item ast.Node, counted int) int {
	value, found := item.AttributeString("value")
	if !found {
		return counted
	}
	number, _ := strconv.Atoi(string(value.([]byte))) // keepNumbers wrote it
	return number
}

// wholeRows keeps the cells that a row has beyond its header's, which goldmark drops, as part of its last cell.
type wholeRows struct{ parser.ParagraphTransformer }

func (t wholeRows) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	parent := paragraph.Parent()
	following := paragraph.NextSibling()
	t.ParagraphTransformer.Transform(paragraph, reader, pc)

	table := parent.LastChild()
	if following != nil {
		table = following.PreviousSibling()
	}
	if table == nil || table.Kind() != gfm.KindTable {
		return
	}

	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		if cell := row.LastChild(); cell != nil && cell.Lines().Len() > 0 {
			extendToLineEnd(cell.Lines(), reader.Source())
		}
	}
}

func extendToLineEnd(cell *text.Segments, source []byte) {
	segment := cell.At(0)
	rest, _, _ := bytes.Cut(source[segment.Stop:], []byte("\n"))
	segment.Stop += len(bytes.TrimRight(rest, "| \t\r"))
	cell.Set(0, segment)
}
