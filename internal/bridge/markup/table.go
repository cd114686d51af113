package markup

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

const (
	// phoneColumns is how many characters of fixed width a phone shows on a line before it wraps.
	phoneColumns = 30
	columnGap    = "  "
)

// table writes a table as aligned columns if a phone has room for them, and otherwise row by row.
func (f *flattener) table(table *gfm.Table, indent string) {
	var rows [][]Text
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []Text
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, f.cell(cell, indent))
		}
		rows = append(rows, cells)
	}

	if widths, fits := columnWidths(rows); fits {
		f.add(Style{Block: true}, grid(rows, widths, table.Alignments))
	} else {
		f.records(rows, indent)
	}
}

func (f *flattener) cell(cell ast.Node, indent string) Text {
	inner := flattener{doc: f.doc, budget: f.budget, isolates: f.isolates}
	inner.inlines(cell, Style{}, indent)
	inner.flush()

	f.budget = inner.budget
	return inner.done
}

// columnWidths reports false for a table that is too wide, or whose cells a code block would spoil.
func columnWidths(rows [][]Text) (widths []int, fits bool) {
	widths = make([]int, len(rows[0]))
	for _, row := range rows {
		for column, cell := range row {
			if !fitsGrid(cell) {
				return nil, false
			}
			widths[column] = max(widths[column], utf8.RuneCountInString(cell.String()))
		}
	}

	total := len(columnGap) * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	return widths, total <= phoneColumns
}

// fitsGrid reports whether a cell is one line of characters that each take one column, with no link and no
// struck text.
func fitsGrid(cell Text) bool {
	breaksColumns := func(r rune) bool {
		isNarrow := r < utf8.RuneSelf || unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic)
		return !isNarrow || unicode.IsControl(r)
	}
	for _, span := range cell {
		if span.URL != "" || span.Strike || strings.ContainsFunc(span.Text, breaksColumns) {
			return false
		}
	}
	return true
}

func grid(rows [][]Text, widths []int, alignments []gfm.Alignment) string {
	var rules []string
	for _, width := range widths {
		rules = append(rules, strings.Repeat("-", width))
	}

	var lines []string
	for i, row := range rows {
		var cells []string
		for column, cell := range row {
			cells = append(cells, pad(cell.String(), widths[column], alignments[column]))
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, columnGap), " "))
		if i == 0 {
			lines = append(lines, strings.Join(rules, columnGap))
		}
	}
	return strings.Join(lines, "\n")
}

func pad(text string, width int, alignment gfm.Alignment) string {
	padding := strings.Repeat(" ", width-utf8.RuneCountInString(text))
	if alignment == gfm.AlignRight {
		return padding + text
	}
	return text + padding
}

// records writes each row as a paragraph with a "heading: value" line for each cell. Its first line is bold.
func (f *flattener) records(rows [][]Text, indent string) {
	headings := rows[0]
	rows = rows[1:]
	if len(rows) == 0 {
		rows = append(rows, make([]Text, len(headings)))
	}

	var gap string
	for i, row := range rows {
		for column, cell := range row {
			// The first row shows every heading, so that none is lost.
			heading := headings[column]
			if len(cell) == 0 && (i > 0 || len(heading) == 0) {
				continue
			}
			if i > 0 && !f.spend(len(heading.Plain())) {
				heading = nil
			}

			f.add(Style{}, gap)
			f.field(heading, cell, column == 0)
			gap = "\n" + indent
		}
		if gap != "" {
			gap = "\n" + indent + "\n" + indent
		}
	}
}

func (f *flattener) field(heading, value Text, bold bool) {
	var separator Text
	if len(heading) > 0 && len(value) > 0 {
		separator = Text{{Text: ": "}}
	}

	for _, part := range []Text{heading, separator, value} {
		for _, span := range part {
			span.Bold = span.Bold || bold && !span.Code
			f.add(span.Style, span.Text)
		}
	}
}
