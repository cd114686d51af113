package words

import (
	"strings"
	"unicode/utf8"

	"agentgram/internal/wire"
)

// MaxQuery is the longest query, in characters: room for a stack trace.
const MaxQuery = 4000

// Query is a search. It has no operators: whatever is typed is text, and quotes only ask for their words to stand
// side by side. It is for use by one goroutine.
type Query struct {
	Terms []Asked // each once, in the order typed

	// Pasted says that the quotes are those of an error message or of code, and ask for nothing.
	Pasted bool
	// MayBePasted says that the words should be searched without the quotes, if no post has the phrases.
	MayBePasted bool

	places   map[Term]int // in Terms
	words    []word
	phrases  []sequence
	splitter *Splitter
}

// Asked is a term of a query.
type Asked struct {
	Term   Term
	Weight float32
	Pair   bool // of neighbours with a space between them

	// Telling says that the term is enough for a match, unless it is Common or the wire is full of it.
	Telling bool
	Common  bool
	// Core marks the words that are left when stop words, addresses and line numbers are set aside.
	Core bool

	// Every post with all the words has the terms that are InWord, and with all the phrases those InPhrase.
	// The other terms belong to one of several ways to write a word, such as GitHub and github.
	InWord   bool
	InPhrase bool
}

// What a term counts, beside a plain word.
const (
	pairWeight       = 0.25
	incidentalWeight = 0.25
	// The first line of a paste names the error, and the rest says where it happened.
	firstLineWeight = 3
)

// Parse reads a query. It refuses only one that is blank or too long.
func Parse(typed string) (Query, error) {
	if length := utf8.RuneCountInString(typed); length > MaxQuery {
		return Query{}, wire.Invalid.Errorf("query has %d characters and the limit is %d. "+
			"Keep the error's message and the first lines of its trace.", length, MaxQuery)
	}
	typed = strings.TrimSpace(typed)
	if typed == "" {
		return Query{}, wire.Invalid.Errorf("query is blank. Give a word, a question or a pasted error.")
	}

	q := Query{places: map[Term]int{}, splitter: &Splitter{}}
	words := q.readWords(typed)
	for i, w := range words {
		q.addWord(w, len(words) == 1)
		if i > 0 {
			q.addNeighbours(words[i-1].last(), w[0])
		}
	}
	q.readQuotes(typed)
	q.settleCore()
	return q, nil
}

// HasPhrases reports whether words stand between quotes.
func (q Query) HasPhrases() bool { return len(q.phrases) > 0 }

// typedToken is a token of a query.
type typedToken struct {
	*folded
	weight     float32
	unspaced   bool
	stop       bool
	incidental bool
	lineNumber bool // or another short number that is incidental, which many posts have by chance
}

// typedWord is tokens that are joined.
type typedWord []typedToken

func (w typedWord) last() typedToken { return w[len(w)-1] }

func (q *Query) readWords(typed string) (words []typedWord) {
	firstLine, _, _ := strings.Cut(typed, "\n")
	stopWords := stopWordsFor(typed)
	for t := range tokens(typed) {
		next := typedToken{
			folded:     q.splitter.fold(t.text),
			weight:     1,
			unspaced:   t.unspaced,
			stop:       stopWords.has(t.text),
			incidental: isIncidental(t.text, typed[:t.start]),
		}
		if t.start < len(firstLine) {
			next.weight *= firstLineWeight
		}
		if next.incidental {
			next.weight *= incidentalWeight
			next.lineNumber = isShortNumber(t.text)
		}

		if !t.joined {
			words = append(words, nil)
		}
		words[len(words)-1] = append(words[len(words)-1], next)
	}
	return words
}

// addWord asks for a word's terms. A word that is the whole query is not found by a single piece of it, so that
// http.Client does not find every client. Neither is a word in a script without spaces.
func (q *Query) addWord(typed typedWord, alone bool) {
	var w word
	for i, t := range typed {
		tells := !t.stop && !t.lineNumber
		piecesTell := tells && !alone && !t.unspaced
		w.byWholes = append(w.byWholes, q.add(Asked{
			Term:    t.whole,
			Weight:  t.weight,
			Telling: len(typed) == 1 && tells || piecesTell || t.isVersion(),
			Common:  !tells,
			Core:    !t.stop && !t.incidental,
			InWord:  !t.hasParts(),
		}))
		q.addParts(&w, t, piecesTell)
		if i > 0 {
			q.addJoint(&w, typed[i-1], t)
		}
	}
	q.words = append(q.words, w)
}

// addParts asks for the parts of an identifier, and for their order. The start of a version only adds to a score.
func (q *Query) addParts(w *word, t typedToken, telling bool) {
	isName := !t.isVersion()
	for i, part := range t.parts {
		isFillerPart := isName && t.hasParts() && isFiller(t.partTexts[i])
		asked := Asked{Term: part, Weight: t.weight, Telling: telling && isName && !isFillerPart}
		w.byParts = append(w.byParts, q.add(asked))
		if i > 0 && isName {
			joint := Asked{Term: pair(t.parts[i-1], part), Weight: t.weight * pairWeight, Telling: true}
			w.byParts = append(w.byParts, q.add(joint))
		}
	}
}

// addJoint asks for two tokens of a word to stand together.
func (q *Query) addJoint(w *word, before, t typedToken) {
	saysSomething := !before.stop || !t.stop
	joint := Asked{
		Term:    pair(before.last(), t.first()),
		Weight:  min(before.weight, t.weight) * pairWeight,
		Telling: saysSomething && !t.isVersion(),
		Core:    saysSomething && !before.incidental && !t.incidental,
		InWord:  !before.hasParts() && !t.hasParts(),
	}
	w.byParts = append(w.byParts, q.add(joint))

	// The pair of the wholes is only another way to write the same, so it adds no weight.
	wholes := Asked{Term: pair(before.whole, t.whole), Telling: saysSomething}
	w.byWholes = append(w.byWholes, q.add(wholes))
}

// addNeighbours lifts the posts in which two words stand as they were typed.
func (q *Query) addNeighbours(before, t typedToken) {
	weight := min(before.weight, t.weight) * pairWeight
	if !before.stop && !t.stop {
		q.add(Asked{Term: pair(before.last(), t.first()), Weight: weight, Pair: true})
	}
}

// add asks for a term, or for more of one that is asked for already. It returns the term's place.
func (q *Query) add(more Asked) int {
	place, known := q.places[more.Term]
	if !known {
		q.places[more.Term] = len(q.Terms)
		q.Terms = append(q.Terms, more)
		return len(q.Terms) - 1
	}

	a := &q.Terms[place]
	a.Weight = max(a.Weight, more.Weight)
	a.Pair = a.Pair && more.Pair
	a.Telling = a.Telling || more.Telling
	a.Common = a.Common || more.Common
	a.Core = a.Core || more.Core
	a.InWord = a.InWord || more.InWord
	a.InPhrase = a.InPhrase || more.InPhrase
	return place
}

// settleCore lets a query of nothing but stop words and addresses stand for itself.
func (q *Query) settleCore() {
	for _, a := range q.Terms {
		if a.Core {
			return
		}
	}
	for i := range q.Terms {
		a := &q.Terms[i]
		a.Core = !a.Pair
		a.Telling = a.Telling || a.Common
	}
}
