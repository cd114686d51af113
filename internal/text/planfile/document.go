package planfile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// document is a file's lines, with as much of their structure as a plan needs. Lines are counted from 0.
type document struct {
	lines   []string
	literal []bool // in code or a comment, where nothing is a setting
	taken   []bool // already used, as a setting or in a step

	frontMatter int       // how many lines it has, with its rules
	headings    []heading // outside lists and quotes
	items       []span    // of the lists that are inside nothing
	fences      []span
}

// span is the lines from start up to, but without, end.
type span struct{ start, end int }

type heading struct {
	span
	level int
	text  string
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	fenceLine = pattern("^\\s*(```|~~~)")
	ruleLine  = pattern(`^\s*(-{3,}|\*{3,}|_{3,})\s*$`)
)

func readDocument(source []byte) (*document, error) {
	// A byte order mark is dropped, and may say that the file is UTF-16, as Windows PowerShell writes it.
	decoded, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return nil, problemAt(0, "the file cannot be decoded. Save it as UTF-8")
	}

	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded)), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, problemAt(i, "this is not UTF-8 text. Save the file as UTF-8")
		}
	}

	d := &document{lines: lines, literal: make([]bool, len(lines)), taken: make([]bool, len(lines))}
	d.frontMatter = frontMatterLength(lines)
	d.readStructure()
	return d, nil
}

func frontMatterLength(lines []string) int {
	start := slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) })
	if start < 0 || strings.TrimSpace(lines[start]) != "---" {
		return 0
	}

	// Without a key, the first line is only a rule.
	hasKey := false
	for i := start + 1; i < len(lines); i++ {
		line := strings.TrimRight(lines[i], " \t")
		_, isKey := parseSetting(line)
		switch {
		case line == "---" || line == "...":
			return i + 1
		case strings.HasPrefix(line, "##"), !hasKey && !isKey && line != "":
			return 0
		}
		hasKey = hasKey || isKey
	}
	return 0
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// readStructure asks a Markdown parser where the headings, the lists and the code are.
func (d *document) readStructure() {
	var source []byte
	var offsets []int
	for i, line := range d.lines {
		offsets = append(offsets, len(source))
		if i >= d.frontMatter {
			// Text that was copied from a web page has no-break spaces, where Markdown wants plain ones.
			source = append(source, strings.ReplaceAll(line, "\u00a0", " ")...)
		}
		source = append(source, '\n')
	}
	lineAt := func(offset int) int {
		next, _ := slices.BinarySearch(offsets, offset+1)
		return max(0, next-1)
	}

	root := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(text.NewReader(source))
	end := len(d.lines)
	for block := root.LastChild(); block != nil; block = block.PreviousSibling() {
		start := lineAt(block.Pos())
		switch block := block.(type) {
		case *ast.Heading:
			start = d.addHeading(block, source, lineAt)
		case *ast.List:
			for item := block.LastChild(); item != nil; item = item.PreviousSibling() {
				d.items = append(d.items, span{lineAt(item.Pos()), end})
				end = lineAt(item.Pos())
			}
		case *ast.FencedCodeBlock:
			d.fences = append(d.fences, span{start, end})
		}
		end = start
	}
	slices.Reverse(d.headings)
	slices.Reverse(d.items)
	slices.Reverse(d.fences)

	d.markLiteral(root, lineAt)
}

// addHeading returns the heading's first line.
func (d *document) addHeading(block *ast.Heading, source []byte, lineAt func(int) int) int {
	start := lineAt(block.Pos())
	if block.Lines().Len() > 0 {
		start = lineAt(block.Lines().At(0).Start)
	}
	found := heading{span{start, start + 1}, block.Level, strings.TrimSpace(string(block.Lines().Value(source)))}

	if !strings.HasPrefix(strings.TrimSpace(d.lines[start]), "#") {
		// Markdown makes a heading of any text above ---, but under a sentence or a setting it is meant as a rule.
		setting, _ := parseSetting(found.text)
		if block.Lines().Len() > 1 || setting.kind() != "" || strings.HasSuffix(found.text, ".") {
			return start
		}
		found.end++
	}
	d.headings = append(d.headings, found)
	return start
}

func (d *document) markLiteral(node ast.Node, lineAt func(int) int) {
	switch node.(type) {
	case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
		for i := range node.Lines().Len() {
			d.literal[lineAt(node.Lines().At(i).Start)] = true
		}
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		d.markLiteral(child, lineAt)
	}
}

// skip keeps lines out of all text.
func (d *document) skip(lines span) {
	for i := lines.start; i < lines.end; i++ {
		d.taken[i] = true
	}
}

// take returns the lines that are not yet taken, less an indent, and without blank lines or rules at either end.
func (d *document) take(start, end, indent int) string {
	var kept []string
	for i := start; i < end; i++ {
		if !d.taken[i] {
			line := d.lines[i]
			kept = append(kept, line[min(indent, indentOf(line)):])
		}
	}
	d.skip(span{start, end})

	isPadding := func(line string) bool { return isBlank(line) || ruleLine().MatchString(line) }
	for len(kept) > 0 && isPadding(kept[0]) {
		kept = kept[1:]
	}
	for len(kept) > 0 && isPadding(kept[len(kept)-1]) {
		kept = kept[:len(kept)-1]
	}
	return strings.TrimRight(strings.Join(kept, "\n"), " \t")
}
