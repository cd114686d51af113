package display

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"agentgram/internal/agent/work"
	"agentgram/internal/text/invisible"
)

// safe spells out whatever could move a terminal's cursor, or hide from its reader.
func safe(line string) string {
	return strings.NewReplacer("\n", " ", "\r", " ", "\t", "    ").Replace(invisible.SpellBytes(line))
}

// oneLine is safe for text of any number of lines.
func oneLine(text string) string { return safe(strings.Join(strings.Fields(text), " ")) }

func cellsOf(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

func cells(text string) (count int) {
	for _, r := range text {
		count += cellsOf(r)
	}
	return count
}

// cut shortens text to that many cells of a terminal.
func cut(text string, most int) string {
	if cells(text) <= most {
		return text
	}

	used := 0
	for i, r := range text {
		used += cellsOf(r)
		if used >= most {
			return text[:i] + "…"
		}
	}
	return text
}

func pad(text string, to int) string { return text + strings.Repeat(" ", max(0, to-cells(text))) }

// columns aligns rows of equal length. A column that is empty in every row takes no room.
func columns(rows [][]string) []string {
	lines := make([]string, len(rows))
	if len(rows) == 0 {
		return lines
	}

	for column := range rows[0] {
		widest := 0
		for _, row := range rows {
			widest = max(widest, cells(row[column]))
		}
		for i, row := range rows {
			if widest > 0 {
				lines[i] += "  " + pad(row[column], widest)
			}
		}
	}

	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}

func duration(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
}

// tokens is "" if they are unknown.
func tokens(usage work.Usage) string {
	switch {
	case usage.Tokens == nil || *usage.Tokens == 0:
		return ""
	case *usage.Tokens < 10_000:
		return fmt.Sprintf("%d tokens", *usage.Tokens)
	case *usage.Tokens < 999_500:
		return fmt.Sprintf("%.0fk tokens", float64(*usage.Tokens)/1e3)
	}
	return fmt.Sprintf("%.1fM tokens", float64(*usage.Tokens)/1e6)
}

// cost is "" if it is unknown.
func cost(usage work.Usage) string {
	switch {
	case usage.CostUSD == nil || *usage.CostUSD == 0:
		return ""
	case *usage.CostUSD < 0.005:
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", *usage.CostUSD)
}

// join leaves out the parts that are empty.
func join(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}
