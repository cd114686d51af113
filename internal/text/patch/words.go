package patch

import (
	"unicode"
	"unicode/utf8"
)

// Piece is a stretch of a line, which either differs from the line that it is compared with or does not.
type Piece struct {
	Text    string
	Changed bool
}

const (
	// A removed line is compared with this many of the added lines that follow it.
	linesTried = 4
	// Lines with less in common are different lines, in which marks would only be noise.
	leastPercentKept = 40

	longestCompared = 2000      // bytes of a line
	workPerPatch    = 2_000_000 // pairs of words, which take some milliseconds
	marksPerPatch   = 5000
)

// WordComparer finds the words that changed within lines. One serves a whole patch, and stops once it has done a
// bounded amount of work.
type WordComparer struct {
	work  int
	marks int
}

// Compare returns, by index, the pieces of each removed or added line that is an edit of another. The pieces of a
// line make up its text without its sign.
func (c *WordComparer) Compare(lines []Line) map[int][]Piece {
	edits := map[int][]Piece{}
	for start := 0; start < len(lines); {
		removed, next := run(lines, start, Removed)
		added, next := run(lines, next, Added)
		start = max(next, start+1)

		for _, old := range removed {
			for i, candidate := range added[:min(len(added), linesTried)] {
				before, after := c.compareLines(lines[old].Text[1:], lines[candidate].Text[1:])
				if before != nil {
					edits[old] = before
					edits[candidate] = after
					added = added[i+1:]
					break
				}
			}
		}
	}
	return edits
}

// run returns the indexes of the lines of a kind that follow each other from start, and the index after them.
func run(lines []Line, start int, kind Kind) (found []int, next int) {
	for next = start; next < len(lines) && (lines[next].Kind == kind || lines[next].Kind == NoNewline); next++ {
		if lines[next].Kind == kind {
			found = append(found, next)
		}
	}
	return found, next
}

// compareLines returns nothing for lines that have too little in common.
func (c *WordComparer) compareLines(oldText, newText string) (before, after []Piece) {
	if c.work > workPerPatch || c.marks > marksPerPatch || max(len(oldText), len(newText)) > longestCompared {
		return nil, nil
	}

	before = splitWords(oldText)
	after = splitWords(newText)
	c.work += (len(before) + 1) * (len(after) + 1)
	keepCommon(before, after)

	oldKept, oldAll := visibleBytes(before)
	newKept, newAll := visibleBytes(after)
	if oldKept == 0 || 100*(oldKept+newKept) < leastPercentKept*(oldAll+newAll) {
		return nil, nil
	}

	before = joinPieces(before)
	after = joinPieces(after)
	c.marks += (len(before) + len(after)) / 2
	return before, after
}

// splitWords makes a changed piece of each word, each stretch of blanks, and each other character.
func splitWords(text string) []Piece {
	isInWord := func(r rune) bool {
		return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !unicode.Is(unicode.Han, r)
	}

	var words []Piece
	for text != "" {
		first, end := utf8.DecodeRuneInString(text)
		for end < len(text) {
			r, size := utf8.DecodeRuneInString(text[end:])
			continues := isInWord(first) && isInWord(r) || unicode.IsSpace(first) && unicode.IsSpace(r)
			if !continues {
				break
			}
			end += size
		}

		words = append(words, Piece{Text: text[:end], Changed: true})
		text = text[end:]
	}
	return words
}

// keepCommon marks the longest sequence of words that both lines have as not changed.
func keepCommon(before, after []Piece) {
	// longest[i*width+j] is the length of that sequence for before[i:] and after[j:].
	width := len(after) + 1
	longest := make([]uint16, (len(before)+1)*width)
	for i := len(before) - 1; i >= 0; i-- {
		for j := len(after) - 1; j >= 0; j-- {
			at := i*width + j
			longest[at] = max(longest[at+width], longest[at+1])
			if before[i].Text == after[j].Text {
				longest[at] = longest[at+width+1] + 1
			}
		}
	}

	for i, j := 0, 0; i < len(before) && j < len(after); {
		switch at := i*width + j; {
		case before[i].Text == after[j].Text:
			before[i].Changed = false
			after[j].Changed = false
			i++
			j++
		case longest[at+width] >= longest[at+1]:
			i++
		default:
			j++
		}
	}
}

func (p Piece) blank() bool {
	first, _ := utf8.DecodeRuneInString(p.Text)
	return unicode.IsSpace(first)
}

// visibleBytes measures the words that are kept, and all of them. Blanks count for neither.
func visibleBytes(words []Piece) (kept, all int) {
	for _, word := range words {
		if word.blank() {
			continue
		}

		all += len(word.Text)
		if !word.Changed {
			kept += len(word.Text)
		}
	}
	return kept, all
}

// joinPieces joins neighbours of one kind. A blank between two changed words is part of their change.
func joinPieces(words []Piece) []Piece {
	var pieces []Piece
	for i, word := range words {
		if word.blank() && i > 0 && i+1 < len(words) && words[i-1].Changed && words[i+1].Changed {
			word.Changed = true
		}

		if last := len(pieces) - 1; last >= 0 && pieces[last].Changed == word.Changed {
			pieces[last].Text += word.Text
		} else {
			pieces = append(pieces, word)
		}
	}
	return pieces
}
