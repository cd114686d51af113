package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Split cuts text into ordered parts, each at most limit long as measure writes it. It cuts
// between lines or words where it can, inside a styled span only if that span alone is too
// long, and never inside a character. Blank parts, which providers refuse, are left out.
func Split(text Text, limit int, measure func(Text) string) []Text {
	var parts []Text
	text = slices.Clone(text)
	for len(text) > 0 {
		end := longestPart(text, limit, measure)
		if part := end.before(text); strings.TrimSpace(part.String()) != "" {
			parts = append(parts, part)
		}

		text = text[end.span:]
		if len(text) > 0 {
			text[0].Text = text[0].Text[end.offset:]
		}
	}
	return parts
}

// longestPart finds where the first part ends. Markup makes a part longer than its text, so the budget
// for the text shrinks in proportion until the written part fits.
func longestPart(text Text, limit int, measure func(Text) string) position {
	budget := limit
	for {
		end := cut(text, budget)
		part := end.before(text)
		written := Length(measure(part))
		if written <= limit || budget == 1 {
			return end
		}

		used := min(budget, Length(part.String()))
		budget = max(1, used*limit/written)
	}
}

// position is a byte offset in one of a text's spans.
type position struct{ span, offset int }

func (p position) before(text Text) Text {
	part := slices.Clone(text[:p.span])
	if p.offset > 0 {
		part = append(part, Span{text[p.span].Style, text[p.span].Text[:p.offset]})
	}
	return part
}

// The kinds of place to cut, worst first.
const (
	betweenRunes = iota
	betweenCharacters
	betweenWords
	betweenLines
	kindsOfCut
)

// place is somewhere to cut, with the length of the text before it.
type place struct {
	position
	used int
}

// places holds the latest place of each kind.
type places [kindsOfCut]place

// best prefers the best kind that fills half the budget, and otherwise the latest place between characters.
func (p places) best(budget int) (position, bool) {
	var latest place
	for _, candidate := range slices.Backward(p[betweenCharacters:]) {
		if candidate.used > budget/2 {
			return candidate.position, true
		}
		if candidate.used > latest.used {
			latest = candidate
		}
	}
	return latest.position, latest.used > 0
}

// cut finds the best place within budget to end a part. It always takes at least one rune.
func cut(text Text, budget int) position {
	var outsideStyles, insideStyles places
	var previous rune
	var used, indicators int

	for i, span := range text {
		for offset, r := range span.Text {
			here := place{position: position{span: i, offset: offset}, used: used}
			kind := kindOfCut(previous, r, indicators)
			if offset > 0 && span.Style != (Style{}) {
				insideStyles[kind] = here
			} else {
				outsideStyles[kind] = here
			}

			if used > 0 && used+utf16.RuneLen(r) > budget {
				return choose(budget, here.position, outsideStyles, insideStyles)
			}

			used += utf16.RuneLen(r)
			previous = r
			if unicode.Is(unicode.Regional_Indicator, r) {
				indicators++
			} else {
				indicators = 0
			}
		}
	}
	return position{span: len(text)}
}

// choose takes the first set of places that has a usable one.
func choose(budget int, fallback position, sets ...places) position {
	for _, set := range sets {
		if best, found := set.best(budget); found {
			return best
		}
	}
	return fallback
}

// These runes join the one before them into a single emoji.
const (
	joiner              = 0x200D
	firstTone, lastTone = 0x1F3FB, 0x1F3FF
	firstTag, lastTag   = 0xE0020, 0xE007F
)

// kindOfCut judges the gap between two runes. indicators counts the regional indicators before it,
// of which each pair is one flag.
func kindOfCut(before, after rune, indicators int) int {
	switch {
	case before == '\n':
		return betweenLines
	case before == joiner, after == joiner, unicode.IsMark(after),
		firstTone <= after && after <= lastTone, firstTag <= after && after <= lastTag,
		indicators%2 == 1 && unicode.Is(unicode.Regional_Indicator, after):
		return betweenRunes
	case before == ' ':
		return betweenWords
	}
	return betweenCharacters
}
