package mcp

import (
	"cmp"
	"sort"
	"unicode/utf8"

	"agentgram/internal/wire"
)

const (
	defaultMaxChars = 10_000
	largestMaxChars = 200_000
	defaultLimit    = 20
	largestLimit    = 100
	listedBodyChars = 600
	usualPostChars  = 400
)

// limitOf returns how many items a list may have, given the argument limit.
func limitOf(limit int) int { return min(cmp.Or(limit, defaultLimit), largestLimit) }

// sizeOf returns how many characters a result may have, given the argument max_chars.
func sizeOf(maxChars int) int { return min(cmp.Or(maxChars, defaultMaxChars), largestMaxChars) }

// itemsToFetch returns how many items of a given size would more than fill a result.
func itemsToFetch(maxChars, itemChars int) int { return sizeOf(maxChars)/itemChars + 1 }

// room is what is left of a result's size for its items. Results are bounded here because clients cut long ones
// blindly, which would lose a closing marker or a cursor.
type room struct {
	chars  int
	items  int
	buffer []byte // reused for each measurement
}

// roomIn takes the result as it will be without items, with cursors at least as long as its own.
func roomIn(maxChars int, frame any) *room {
	r := &room{}
	r.chars = sizeOf(maxChars) - r.measure(frame)
	return r
}

// replace gives back the room of a placeholder in the frame, whose place an item will take.
func (r *room) replace(placeholder any) { r.chars += r.measure(placeholder) }

// measure counts the characters of a value's JSON.
func (r *room) measure(value any) int {
	r.buffer = appendJSON(r.buffer[:0], value)
	return utf8.RuneCount(r.buffer)
}

func (r *room) holds(value any) bool { return r.measure(value) <= r.chars }

// longest returns the most characters of a text, up to all of them, with which an item fits, or else zero.
func (r *room) longest(all int, item func(chars int) any) int {
	return sort.Search(min(all, r.chars), func(chars int) bool { return !r.holds(item(chars + 1)) })
}

// fit makes the item that shows a text, and reports whether there was room. There always is for a result's first
// item, whose text is cut if need be.
func fit[Item any](r *room, text wire.Text, view func(shown wire.Text, cut bool) Item) (Item, bool) {
	item := view(text, false)
	chars := r.measure(&item)

	if chars > r.chars {
		if r.items > 0 {
			return item, false
		}
		all := utf8.RuneCountInString(text.Title) + utf8.RuneCountInString(text.Body)
		kept := r.longest(all, func(n int) any { return view(firstChars(text, n), true) })
		item = view(firstChars(text, kept), true)
		chars = r.measure(&item)
	}

	r.chars -= chars + len(",")
	r.items++
	return item, true
}

// firstChars keeps the start of the title, and once that is whole, the other headers and the start of the body.
func firstChars(text wire.Text, chars int) wire.Text {
	inTitle := utf8.RuneCountInString(text.Title)
	if chars <= inTitle {
		return wire.Text{Title: wire.FirstChars(text.Title, chars)}
	}
	text.Body = wire.FirstChars(text.Body, chars-inTitle)
	return text
}

// listed cuts a body to the length that lists show.
func listed(text wire.Text) wire.Text {
	text.Body = wire.FirstChars(text.Body, listedBodyChars)
	return text
}

func whole(text wire.Text) wire.Text { return text }
