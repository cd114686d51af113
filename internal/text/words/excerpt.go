package words

import (
	"strings"
	"unicode/utf8"

	"agentgram/internal/wire"
)

// Range is a stretch of a text, in bytes.
type Range struct{ Start, End int }

// hit is a term of the query in a text. That of a pair covers both words.
type hit struct {
	Range
	place int // in the query's Terms
}

// hits finds the terms that say something: those that are telling, and the pairs.
func (q Query) hits(text string) (hits []hit) {
	var terms []Term
	note := func(start, end int) {
		for _, term := range terms {
			place, asked := q.places[term]
			if asked && (q.Terms[place].Telling || q.Terms[place].Pair) {
				hits = append(hits, hit{Range{start, end}, place})
			}
		}
	}

	var before *folded
	var beforeStart int
	for t := range tokens(text) {
		f := q.splitter.fold(t.text)
		terms = appendPairs(terms[:0], before, f)
		note(beforeStart, t.end())
		terms = appendOwn(terms[:0], f)
		note(t.start, t.end())

		before = f
		beforeStart = t.start
	}
	return hits
}

// Marks returns the whole words of a text that match the query, in order. Words that are joined share one mark.
func (q Query) Marks(text string) (marks []Range) {
	if len(q.Terms) == 0 {
		return nil
	}

	hits := q.hits(text)
	lastIsMarked := false
	for t := range tokens(text) {
		for len(hits) > 0 && hits[0].End <= t.start {
			hits = hits[1:]
		}

		// The first hit that is left ends at this token or later, and none after it starts sooner.
		isMarked := len(hits) > 0 && hits[0].Start <= t.start
		switch {
		case isMarked && lastIsMarked && t.joined:
			marks[len(marks)-1].End = t.end()
		case isMarked:
			marks = append(marks, Range{t.start, t.end()})
		}
		lastIsMarked = isMarked
	}
	return marks
}

// Excerpt returns about length characters of a body, starting shortly before its best passage.
func (q Query) Excerpt(body string, length int) (excerpt string, cut bool) {
	chars := utf8.RuneCountInString(body)
	if chars <= length {
		return body, false
	}

	bytesPerChar := float64(len(body)) / float64(chars)
	lead := length / 4
	passage := q.bestPassage(body, int(float64(length-lead)*bytesPerChar))
	if utf8.RuneCountInString(body[:passage.End]) > length {
		body = withLead(body, passage.Start, lead)
	}
	return wire.FirstChars(body, length), true
}

// withLead returns the body from up to so many characters before start, if possible from the start of a word.
func withLead(body string, start, chars int) string {
	from := start
	for ; chars > 1 && from > 0; chars-- {
		_, size := utf8.DecodeLastRuneInString(body[:from])
		from -= size
	}
	if from == 0 {
		return body
	}

	afterSpace := strings.IndexAny(body[from:start], " \n") + 1
	return "…" + body[from+afterSpace:]
}

// bestPassage returns the earliest stretch of at most span bytes in which the different terms weigh most.
func (q Query) bestPassage(body string, span int) (best Range) {
	if len(q.Terms) == 0 {
		return best
	}

	hits := q.hits(body)
	inside := make([]int, len(q.Terms)) // how often each term occurs from hits[first] to h
	var first, weight, most int
	for last, h := range hits {
		inside[h.place]++
		if inside[h.place] == 1 {
			weight += q.passageWeight(h.place)
		}

		// Drop hits from the front while the stretch is too long, or has their term again.
		for first < last && (h.End-hits[first].Start > span || inside[hits[first].place] > 1) {
			place := hits[first].place
			inside[place]--
			if inside[place] == 0 {
				weight -= q.passageWeight(place)
			}
			first++
		}

		if weight > most {
			most = weight
			best = Range{hits[first].Start, h.End}
		}
	}
	return best
}

// passageWeight is a whole number, so that adding and taking away leaves no remainder that would break a tie.
func (q Query) passageWeight(place int) int { return 1 + int(8*q.Terms[place].Weight) }
