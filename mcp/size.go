package mcp

import (
	"cmp"
	"sort"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/wire"
)

const (
	defaultMaxChars = 10_000
	mostMaxChars    = 200_000
	defaultLimit    = 20
	mostLimit       = 100
	listedBodyChars = 600
)

// sized is the argument that bounds a result. Clients cut long results blindly, which would lose
// a closing marker or a cursor.
type sized struct {
	MaxChars int `arg:"max_chars" doc:"Result size; default 10000"`
}

type limited struct {
	Limit int `arg:"limit" doc:"Default 20, at most 100"`
}

func (l limited) limit() int { return min(cmp.Or(l.Limit, defaultLimit), mostLimit) }

// room is what is left of a result's size for its items.
type room struct {
	chars int
	items int
}

// roomIn takes the result as it will be without items, with cursors at least as long as its own.
func (s sized) roomIn(frame any) *room {
	return &room{chars: min(cmp.Or(s.MaxChars, defaultMaxChars), mostMaxChars) - utf8.RuneCount(encode(frame))}
}

// mostItems is how many items are worth fetching, since none is shorter than a placeholder.
func (s sized) mostItems(shortest int) int {
	return min(cmp.Or(s.MaxChars, defaultMaxChars), mostMaxChars)/shortest + 1
}

// fit encodes the item that shows a text, and reports whether there was room. There always is for
// a result's first item, whose text is cut if need be.
func (r *room) fit(text wire.Text, item func(shown wire.Text, cut bool) any) (json.RawMessage, bool) {
	encoded := encode(item(text, false))
	if !r.holds(encoded) {
		if r.items > 0 {
			return nil, false
		}
		whole := utf8.RuneCountInString(text.Title) + utf8.RuneCountInString(text.Body)
		chars := r.longest(whole, func(chars int) any { return item(firstChars(text, chars), true) })
		encoded = encode(item(firstChars(text, chars), true))
	}
	r.chars -= utf8.RuneCount(encoded) + len(",")
	r.items++
	return encoded, true
}

func (r *room) holds(encoded []byte) bool {
	return len(encoded) <= r.chars || utf8.RuneCount(encoded) <= r.chars
}

// longest returns the most characters, up to whole, with which an item fits, or else zero.
func (r *room) longest(whole int, item func(chars int) any) int {
	return sort.Search(min(whole, r.chars), func(chars int) bool { return !r.holds(encode(item(chars + 1))) })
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
