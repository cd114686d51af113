package words

import (
	"strings"
	"sync"
)

// stopWords are the English words that say nothing of a subject, however few posts a wire has.
var stopWords = sync.OnceValue(func() map[string]bool {
	const list = `a about after all also am an and any are as at be because been before being both but by can cannot
		could d did didn do does doesn don each for from get gets got had has have he her here his how i if in into is
		isn it its just ll m may me might more most much must my no nor not of on only or other our out over re s
		she should so some such t than that the their them then there these they this those to too up us ve very was
		we were what when where which while who why will with without won would you your`

	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
})

func isStopWord(word string) bool { return stopWords()[strings.ToLower(word)] }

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
