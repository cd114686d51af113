// Package invisible spells out the characters that a model reads but a person cannot see, so that
// both are shown the same text.
package invisible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	textStyle  = '\ufe0e'
	emojiStyle = '\ufe0f'
	keycap     = '\u20e3'
	blackFlag  = '\U0001f3f4'
)

// Spell writes each invisible character as [U+202E]. Tabs, LF and CRLF stay, and so do the joiners
// and selectors inside emoji and inside words of the scripts that need them.
func Spell(s string) string {
	var spelled []byte
	var previous rune
	copied := 0
	for i := 0; i < len(s); {
		if c := s[i]; ' ' <= c && c <= '~' || c == '\n' || c == '\t' {
			previous = rune(c)
			i++
			continue
		}

		r, size := utf8.DecodeRuneInString(s[i:])
		rest := s[i+size:]
		switch {
		case r == blackFlag:
			size += len(regionTags(rest))
		case hidden(r) && !belongs(previous, r, rest):
			spelled = fmt.Appendf(append(spelled, s[copied:i]...), "[%U]", r)
			copied = i + size
			r = ']' // what the next character now follows
		}
		previous = r
		i += size
	}

	if spelled == nil {
		return s
	}
	return string(append(spelled, s[copied:]...))
}

// SpellBytes is Spell for text in any encoding, such as a patch. It writes a byte that is not UTF-8 as [0xE9].
func SpellBytes(s string) string {
	if utf8.ValidString(s) {
		return Spell(s)
	}

	var valid []byte
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			valid = fmt.Appendf(valid, "[0x%02X]", s[0])
		} else {
			valid = append(valid, s[:size]...)
		}
		s = s[size:]
	}
	return Spell(string(valid))
}

func hidden(r rune) bool {
	if unicode.Is(unicode.Cf, r) {
		return !unicode.Is(unicode.Prepended_Concatenation_Mark, r) // signs that are drawn around numbers
	}
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point,
			unicode.Noncharacter_Code_Point)
}

// belongs reports whether r shapes the characters around it. None of them may follow its like, so
// a run that carries a message is spelled out.
func belongs(previous, r rune, rest string) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	switch r {
	case '\r':
		return next == '\n'
	case textStyle, emojiStyle:
		return pictograph(previous) || next == keycap && strings.ContainsRune("0123456789#*", previous)
	case joiner:
		if (pictograph(previous) || previous == emojiStyle) && pictograph(next) {
			return true
		}
		fallthrough
	case nonJoiner:
		return joins(previous) || joins(next) && previous != joiner && previous != nonJoiner
	}
	return unicode.Is(unicode.Mongolian, r) && unicode.Is(unicode.Mongolian, previous) && unicode.IsLetter(previous)
}

// pictograph covers the emoji, with room for those that are newer than Go's tables.
func pictograph(r rune) bool {
	return 0x1f000 <= r && r <= 0x1faff || 0x2190 <= r && r <= 0x2bff || strings.ContainsRune("©®‼⁉™ℹ〰〽㊗㊙", r)
}

// joins reports whether r is written in a script whose spelling uses joiners.
func joins(r rune) bool {
	// These are shared with Syriac, so they are in neither script's table.
	const arabicVowelsFrom = 0x064b
	const arabicVowelsTo = 0x0655
	if arabicVowelsFrom <= r && r <= arabicVowelsTo {
		return true
	}
	return !hidden(r) && unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian,
		unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil,
		unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
		unicode.Tibetan, unicode.Myanmar, unicode.Khmer)
}

// regionTags returns the tag characters at the start of s that turn a black flag into that of
// England, Scotland or Wales. No other tags are drawn, so any others would be a hiding place.
func regionTags(s string) string {
	const gb = "\U000e0067\U000e0062"
	const end = "\U000e007f"
	for _, tags := range [...]string{
		gb + "\U000e0065\U000e006e\U000e0067" + end,
		gb + "\U000e0073\U000e0063\U000e0074" + end,
		gb + "\U000e0077\U000e006c\U000e0073" + end,
	} {
		if strings.HasPrefix(s, tags) {
			return tags
		}
	}
	return ""
}
