package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/unicode/norm"
)

// folded is the terms of one token.
type folded struct {
	whole Term
	parts []Term // read, timeout and error for ReadTimeoutError; 1, 1.9 and 1.9.1 for 1.9.1; else only the whole
	runs  []Term // readtimeout and timeouterror

	partTexts []string // the parts of a name, as written

	onlyPart [1]Term // holds the parts of a plain word, which saves an allocation
}

func (f *folded) hasParts() bool  { return len(f.parts) > 1 }
func (f *folded) isVersion() bool { return f.hasParts() && f.last() == f.whole }
func (f *folded) first() Term     { return f.parts[0] }
func (f *folded) last() Term      { return f.parts[len(f.parts)-1] }

const (
	maxName = 100 // bytes; a longer word is data, and has neither parts nor a stem
	maxRun  = 4   // parts; a longer run is found by its pairs
)

func fold(word string) *folded {
	word = withoutAccents(word)
	if len(word) > 1 && (word[0] == 'v' || word[0] == 'V') && isDigit(word[1]) {
		word = word[1:]
	}

	f := &folded{whole: termOf(word)}
	ends := partEnds(word)
	if len(ends) < 2 {
		f.parts = append(f.onlyPart[:0], f.whole)
		return f
	}

	if strings.Contains(word, ".") { // a version
		for _, end := range ends {
			f.parts = append(f.parts, termOf(word[:end]))
		}
		return f
	}

	start := 0
	for i, end := range ends {
		f.parts = append(f.parts, termOf(word[start:end]))
		f.partTexts = append(f.partTexts, word[start:end])
		for _, runEnd := range ends[i+1 : min(i+maxRun, len(ends))] {
			if runEnd-start < len(word) {
				f.runs = append(f.runs, termOf(word[start:runEnd]))
			}
		}
		start = end
	}
	return f
}

// partEnds returns where each part of a word ends.
func partEnds(word string) (ends []int) {
	if len(word) > maxName {
		return nil
	}

	number := trailingNumber(word)
	for i := 1; i < len(word); i++ {
		if word[i] == '.' || i == number || startsPart(word, i) {
			ends = append(ends, i)
		}
	}
	return append(ends, len(word))
}

// trailingNumber returns where the number at the end of a name such as utf8 starts, or zero. A word with other
// digits too is not split there, or each hash would be.
func trailingNumber(word string) int {
	name := strings.TrimRight(word, digits)
	if len(name) < 2 || strings.ContainsAny(name, digits) {
		return 0
	}
	return len(name)
}

// startsPart is true of the C in both newClient and HTTPClient.
func startsPart(word string, i int) bool {
	if !isUpper(word[i]) {
		return false
	}
	capitalised := i+2 < len(word) && isLower(word[i+1])
	return isLower(word[i-1]) || capitalised && word[i-1] < utf8.RuneSelf
}

// withoutAccents also brings wide and joined letters to their plain forms. The marks of other scripts than Latin,
// Greek and Cyrillic stay, since they make different words. So does that of й, in which many Russian endings end.
func withoutAccents(word string) string {
	if isASCII(word) {
		return word
	}

	apart := norm.NFKD.String(word)
	apart = strings.ReplaceAll(apart, "и\u0306", "й")
	apart = strings.ReplaceAll(apart, "И\u0306", "Й")

	var plain strings.Builder
	for _, r := range apart {
		if isAccent := 0x300 <= r && r <= 0x36F; !isAccent {
			plain.WriteString(plainLetter(r))
		}
	}
	return plain.String()
}

// plainLetter spells the letters that Unicode does not take apart.
func plainLetter(r rune) string {
	var plain string
	switch unicode.ToLower(r) {
	case 'ß':
		plain = "ss"
	case 'æ':
		plain = "ae"
	case 'œ':
		plain = "oe"
	case 'ø':
		plain = "o"
	case 'ł':
		plain = "l"
	case 'đ':
		plain = "d"
	default:
		return string(r)
	}

	if unicode.IsUpper(r) {
		return strings.ToUpper(plain)
	}
	return plain
}

func isASCII(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf })
}

// termOf folds case through the capitals, so that ς and σ are one letter.
func termOf(word string) Term {
	lower := strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, word)
	return Term(xxhash.Sum64String(stem(lower)))
}

// stem brings the forms of an English or Russian word to one.
func stem(word string) string {
	switch word {
	case "ids", "ips", "prs", "vms", "dbs", "uis", "fds": // most words this short are no plurals: dns, ios, aws
		return word[:2]
	}
	if utf8.RuneCountInString(word) <= 3 || len(word) > maxName {
		return word
	}

	env := snowballstem.NewEnv(word)
	switch last, _ := utf8.DecodeLastRuneInString(word); {
	case 'a' <= last && last <= 'z':
		english.Stem(env)
	case unicode.Is(unicode.Cyrillic, last):
		russian.Stem(env)
	}
	return env.Current()
}
