package words

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word, a version, or one character of a script without spaces.
type token struct {
	text     string
	start    int
	unspaced bool
	joined   bool // to the token before, as in http.Client, max_chars, ENG-204 and 数据
}

func (t token) end() int { return t.start + len(t.text) }

func tokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		var last token
		for i := 0; i < len(text); {
			if text[i] == ' ' {
				i++
				continue
			}
			r, size := utf8.DecodeRuneInString(text[i:])
			if !inWord(r) || isMark(r) {
				i += max(size, colourCodeLength(text[i:]))
				continue
			}

			t := token{start: i, unspaced: unspaced(r)}
			if t.unspaced {
				t.text = text[i:marksEnd(text, i+size)]
			} else {
				t.text = firstWord(text[i:])
			}
			t.joined = last.text != "" && areJoined(last, t, text[last.end():i])

			if !yield(t) {
				return
			}
			last = t
			i = t.end()
		}
	}
}

// colourCodeLength measures a terminal's escape such as ESC[31m, whose end would stick to the next word.
func colourCodeLength(text string) int {
	if !strings.HasPrefix(text, "\x1b[") {
		return 0
	}
	rest := strings.TrimLeft(text[2:], "0123456789;")
	if !strings.HasPrefix(rest, "m") {
		return 0
	}
	return len(text) - len(rest) + 1
}

func areJoined(first, second token, gap string) bool {
	if first.unspaced || second.unspaced {
		return first.unspaced && second.unspaced && gap == ""
	}
	return gap == "" || gap == "." || gap == "_" || gap == `\_` || gap == "-"
}

// firstWord returns the word or version with which a text starts.
func firstWord(text string) string {
	end := 0
	for end < len(text) && isAlphanumeric(text[end]) { // the usual case, without decoding
		end++
	}
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if !inWord(r) || unspaced(r) {
			break
		}
		end += size
	}
	word := text[:end]
	rest := text[end:]

	if isDigit(word[end-1]) && startsDotDigit(rest) {
		name := strings.TrimRight(word, digits)
		if name == "" || name == "v" || name == "V" {
			return text[:versionEnd(text, end)]
		}
		return name // the go of go1.25
	}

	if end == 1 && !isDigit(word[0]) {
		if strings.HasPrefix(rest, "++") {
			return text[:3]
		}
		if strings.HasPrefix(rest, "#") {
			return text[:2]
		}
	}
	return word
}

const digits = "0123456789"

// maxDots is enough for a version or an IP address.
const maxDots = 3

// versionEnd passes over the numbers that follow a version's first, which ends at i.
func versionEnd(text string, i int) int {
	for dots := 0; dots < maxDots && startsDotDigit(text[i:]); dots++ {
		i = len(text) - len(strings.TrimLeft(text[i+1:], digits))
	}
	return i
}

func startsDotDigit(text string) bool { return len(text) > 1 && text[0] == '.' && isDigit(text[1]) }

// marksEnd passes over the marks that belong to the character before i.
func marksEnd(text string, i int) int {
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if !isMark(r) {
			break
		}
		i += size
	}
	return i
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) }

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlphanumeric(byte(r))
	}
	return unicode.In(r, unicode.L, unicode.N, unicode.M) && !unicode.Is(unicode.Variation_Selector, r)
}

// isMark reports whether r only completes the character before it.
func isMark(r rune) bool {
	if r < utf8.RuneSelf {
		return false
	}
	isHalfWidthVoicing := r == 'ﾞ' || r == 'ﾟ'
	endsKoreanSyllable := 0x1160 <= r && r <= 0x11FF
	return isHalfWidthVoicing || endsKoreanSyllable || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// unspaced reports whether r is of a script without spaces between words. Korean has spaces, but its particles
// attach to the words that people search for.
func unspaced(r rune) bool {
	const firstThai = 0xE00 // none of these scripts comes earlier
	if r < firstThai {
		return false
	}
	isLongVowel := r == 'ー' || r == 'ｰ'
	return isLongVowel || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
