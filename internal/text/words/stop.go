package words

import (
	"maps"
	"strings"
	"sync"
)

// wordSet holds words in lower case and without accents.
type wordSet map[string]bool

func newWordSet(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[plainForm(word)] = true
	}
	return set
}

func plainForm(word string) string { return strings.ToLower(withoutAccents(word)) }

func (s wordSet) has(word string) bool { return s[plainForm(word)] }

// countIn returns how many different words of the set a text has.
func (s wordSet) countIn(text string) int {
	found := wordSet{}
	for t := range tokens(text) {
		if !t.joined && s.has(t.text) {
			found[plainForm(t.text)] = true
		}
	}
	return len(found)
}

// Stop words say nothing of a subject, however few posts a wire has.
var englishStopWords = sync.OnceValue(func() wordSet {
	return newWordSet(`a about after all also am an and any anyone are as at be because been before being both but by
		can cannot could d did didn do does doesn doing don each for from get gets got had has have having he her here
		his how i if in into is isn it its just ll m may me might more most much must my no nor not of on only or other
		our out over please re s she should so some someone something such t than that the their them then there these
		they this those to too up us ve very was we were what when where which while who why will with without won
		would you your`)
})

// These are French, German, Spanish and Russian. The lists leave out the words that English has too.
var otherStopWords = sync.OnceValue(func() []wordSet {
	return []wordSet{
		newWordSet(`au aux avec ce ces cette comment dans de des du elle en est et il je la le les ma mais mes mon ne
			nous ou par pas pour pourquoi quand que qui se sont sur un une vous`),
		newWordSet(`aber auf aus bei beim das dass dem den der des die ein eine einem einen einer es für ich im ist kann
			mein meine mit nach nicht oder sich sie sind und von warum wenn wie wir wird zu zum zur`),
		newWordSet(`al cómo con cuando de del el en es está la las lo los mi para pero por qué se un una`),
		newWordSet(`а без бы в во для до если же за и из или к как когда ли мне мы на не но о он от по почему при с со
			так то у что это я`),
	}
})

// stopWordsFor returns the stop words of the languages in which a query is written. One word does not tell a
// language, since die, du and MIT mean something in English.
func stopWordsFor(typed string) wordSet {
	const enoughWords = 2
	stop := maps.Clone(englishStopWords())
	for _, language := range otherStopWords() {
		if language.countIn(typed) >= enoughWords {
			maps.Copy(stop, language)
		}
	}
	return stop
}

// isFiller spots the parts of a name that posts share by chance: the is of isReady, and the 3 of urllib3.
func isFiller(part string) bool { return englishStopWords().has(part) || isShortNumber(part) }

func isShortNumber(word string) bool { return len(word) <= 3 && strings.Trim(word, digits) == "" }

// isIncidental spots what differs between two runs into the same error: an address, a port, a line or a time.
// Before is the text up to the word.
func isIncidental(word, before string) bool {
	if !isDigit(word[0]) {
		return false
	}

	isAddress := strings.HasPrefix(word, "0x") || strings.Count(word, ".") == maxDots
	isLabelled := strings.HasSuffix(before, ":") || strings.HasSuffix(before, "line ") ||
		strings.HasSuffix(before, "port ")
	return isAddress || isLabelled && strings.Trim(word, digits) == ""
}

// hasIncidental reports whether any word of a text is incidental.
func hasIncidental(text string) bool {
	for t := range tokens(text) {
		if isIncidental(t.text, text[:t.start]) {
			return true
		}
	}
	return false
}
