package words

import "slices"

// word is a word of a query, as places in its Terms. A text has the word if it has either list of terms.
type word struct{ byWholes, byParts []int }

// Match says how much of a query some texts have.
type Match struct {
	Telling int     // how many of the telling terms
	Share   float32 // of their weight, from 0 to 1
	Words   bool
	Phrases bool
}

// Match reads texts, such as the title and the body of one post.
func (q Query) Match(texts ...string) Match {
	var m Match
	found := make([]bool, len(q.Terms))
	var terms []Term
	for _, text := range texts {
		terms, _ = q.splitter.Append(terms[:0], text)
		for _, term := range terms {
			place, asked := q.places[term]
			if asked && !found[place] {
				found[place] = true
				if q.Terms[place].Telling {
					m.Telling++
				}
			}
		}
	}

	lacksOne := func(places []int) bool { return slices.ContainsFunc(places, func(p int) bool { return !found[p] }) }
	m.Words = !slices.ContainsFunc(q.words, func(w word) bool { return lacksOne(w.byWholes) && lacksOne(w.byParts) })
	m.Phrases = q.hasPhrases(texts)
	m.Share = q.share(found)
	return m
}

func (q Query) share(found []bool) float32 {
	var shared, all float32
	for place, asked := range q.Terms {
		if !asked.Telling {
			continue
		}
		all += asked.Weight
		if found[place] {
			shared += asked.Weight
		}
	}

	if shared == 0 {
		return 0
	}
	return shared / all
}

func (q Query) hasPhrases(texts []string) bool {
	if len(q.phrases) == 0 {
		return true
	}

	var all sequence
	for _, text := range texts {
		for t := range tokens(text) {
			all.add(q.splitter.fold(t.text))
		}
		all.addBreak()
	}
	return !slices.ContainsFunc(q.phrases, func(phrase sequence) bool { return !all.contains(phrase) })
}
