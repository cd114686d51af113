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
		var part Text
		var at position
		for budget := limit; ; {
			at = cut(text, budget)
			part = at.before(text)
			length := Length(measure(part))
			if length <= limit || budget == 1 {
				break
			}
			budget = max(1, min(budget, Length(part.String()))*limit/length)
		}
		if text = text[at.span:]; len(text) > 0 {
			text[0].Text = text[0].Text[at.offset:]
		}
		if strings.TrimSpace(part.String()) != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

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

// cut finds the best place within budget to end a part. It always takes at least one rune.
func cut(text Text, budget int) position {
	type candidate struct {
		position
		used int
	}
	var outside, inside [kindsOfCut]candidate
	used, flags, previous := 0, 0, rune(0)
	for i, span := range text {
		for offset, r := range span.Text {
			places := &outside
			if offset > 0 && span.Style != (Style{}) {
				places = &inside
			}
			kind := kindOfCut(previous, r, flags)
			places[kind] = candidate{position{i, offset}, used}
			if next := used + utf16.RuneLen(r); next <= budget || used == 0 {
				used, previous = next, r
				if flags++; !unicode.Is(unicode.Regional_Indicator, r) {
					flags = 0
				}
				continue
			}
			for _, places := range [][kindsOfCut]candidate{outside, inside} {
				var latest candidate
				for _, place := range slices.Backward(places[betweenCharacters:]) {
					if place.used > budget/2 {
						return place.position
					}
					if place.used > latest.used {
						latest = place
					}
				}
				if latest.used > 0 {
					return latest.position
				}
			}
			return position{i, offset}
		}
	}
	return position{span: len(text)}
}

// kindOfCut judges the gap between two runes; flags counts the regional indicators before it.
func kindOfCut(before, after rune, flags int) int {
	const joiner, firstTone, lastTone, firstTag, lastTag = 0x200D, 0x1F3FB, 0x1F3FF, 0xE0020, 0xE007F
	switch {
	case before == '\n':
		return betweenLines
	case before == joiner, after == joiner, unicode.IsMark(after),
		firstTone <= after && after <= lastTone, firstTag <= after && after <= lastTag,
		flags%2 == 1 && unicode.Is(unicode.Regional_Indicator, after):
		return betweenRunes
	case before == ' ':
		return betweenWords
	}
	return betweenCharacters
}
