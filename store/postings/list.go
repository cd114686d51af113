// Package postings is the search index as plain data, without I/O: which posts have a term, how such lists are
// packed into pages, and how they add up to a ranking.
package postings

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"agentgram/internal/text/words"
	"agentgram/internal/wire"
)

// Key is a term, cut short to save room. Two terms may share a key, so a match is checked against the post's text.
type Key int32

// KeyOf returns a term's key.
func KeyOf(term words.Term) Key { return Key(term >> 32) }

// SpaceKey is the key of the posts in a space.
func SpaceKey(space wire.Space) Key { return filterKey("space " + string(space)) }

// AuthorKey is the key of a member's posts.
func AuthorKey(member wire.MemberID) Key {
	return filterKey("author " + strconv.FormatInt(int64(member), 10))
}

// TagKey is the key of the posts in the threads with a tag.
func TagKey(tag string) Key { return filterKey("tag " + tag) }

func filterKey(name string) Key { return Key(xxhash.Sum64String(name) >> 32) }

// Posting says that a post has a term, and how much of the post is about it.
type Posting struct {
	Post   wire.ID
	Weight uint8
}

const (
	weightBits = 4
	weights    = 1 << weightBits

	// ThreadTagWeight marks the postings that a post has from the tags of its thread, and no others. So they can be
	// erased when the thread's root is purged.
	ThreadTagWeight = weights - 1
)

// Span is the posts with ids above After, up to and with Last.
type Span struct{ After, Last wire.ID }

// Has reports whether a post is in the span.
func (s Span) Has(post wire.ID) bool { return s.After < post && post <= s.Last }

// appendList packs postings that are newest first within each weight. It writes the heaviest first, so that the
// start of a long list is its best part. Each weight has a header with its count, and then the steps between its
// ids, the first of them down from top.
func appendList(data []byte, list []Posting, top wire.ID) []byte {
	var counts [weights]uint64
	var present uint // a bit for each weight
	for _, p := range list {
		counts[p.Weight]++
		present |= 1 << p.Weight
	}

	for present != 0 {
		weight := uint8(bits.Len(present) - 1)
		present &^= 1 << weight
		data = binary.AppendUvarint(data, counts[weight]<<weightBits|uint64(weight))

		previous := top
		for _, p := range list {
			if p.Weight == weight {
				data = binary.AppendUvarint(data, uint64(previous-p.Post))
				previous = p.Post
			}
		}
	}
	return data
}

// List is the packed postings of one term in one segment, or their start.
type List struct {
	Data []byte
	Top  wire.ID // the id from which its steps count down
	Span Span    // postings outside it are passed over
}

// All yields the postings, the heaviest first. It ends quietly where the data is cut off.
func (l List) All() iter.Seq[Posting] {
	return func(yield func(Posting) bool) {
		data := l.Data
		for {
			header, size := binary.Uvarint(data)
			if size <= 0 {
				return
			}
			data = data[size:]

			p := Posting{Post: l.Top, Weight: uint8(header % weights)}
			for range header >> weightBits {
				step, size := binary.Uvarint(data)
				if size <= 0 {
					return
				}
				data = data[size:]

				p.Post -= wire.ID(step)
				if l.Span.Has(p.Post) && !yield(p) {
					return
				}
			}
		}
	}
}

// Count returns the number of postings.
func (l List) Count() (count int) {
	for range l.All() {
		count++
	}
	return count
}
