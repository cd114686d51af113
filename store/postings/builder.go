package postings

import (
	"iter"
	"math"
	"slices"

	"agentgram/internal/text/words"
	"agentgram/internal/wire"
)

// Document is what a post is found by.
type Document struct {
	ID    wire.ID
	Title string // with its tags
	Body  string // with its repository
	Patch string // its paths and changed lines

	// What filters ask for.
	Space      wire.Space
	Author     wire.MemberID
	ThreadTags []string
}

// The fields of a document, as they are numbered in an entry.
const (
	inTitle = iota
	inBody
	inPatch
	inThreadTags
	fieldBits = 2
)

// A term's weight in a post is that of BM25F, with the usual constants. The usual length is fixed, so that a weight
// never depends on other posts.
const (
	saturation  = 1.2
	lengthShare = 0.75
	usualWords  = 100
	titleWeight = 3
)

// Builder turns documents into lists. Its zero value is ready for use.
type Builder struct {
	// Only, if set, names the keys whose lists are wanted.
	Only map[Key]bool

	splitter words.Splitter
	terms    []words.Term
	posts    []builtPost
	// An entry is one occurrence: its key, its post's place and its field, packed in that order.
	entries []int64
}

type builtPost struct {
	id     wire.ID
	counts [1 << fieldBits]float64 // what one occurrence counts in each field
}

// Grow makes room for documents with so many bytes of text.
func (b *Builder) Grow(bytes int) { b.entries = slices.Grow(b.entries, bytes/2) }

// Add takes a document that is older than those before it.
func (b *Builder) Add(d Document) {
	post := builtPost{id: d.ID}
	b.addText(inTitle, d.Title)
	post.counts[inTitle] = titleWeight
	post.counts[inBody] = 1 / relativeLength(b.addText(inBody, d.Body))
	post.counts[inPatch] = 1 / relativeLength(usualWords+b.addText(inPatch, d.Patch))
	post.counts[inThreadTags] = math.Inf(1)

	b.addKey(inTitle, SpaceKey(d.Space))
	b.addKey(inTitle, AuthorKey(d.Author))
	for _, tag := range d.ThreadTags {
		b.addKey(inThreadTags, TagKey(tag))
	}
	b.posts = append(b.posts, post)
}

func relativeLength(words float64) float64 { return 1 - lengthShare + lengthShare*words/usualWords }

func (b *Builder) addText(field int, text string) (length float64) {
	var count int
	b.terms, count = b.splitter.Append(b.terms[:0], text)
	for _, term := range b.terms {
		b.addKey(field, KeyOf(term))
	}
	return float64(count)
}

func (b *Builder) addKey(field int, key Key) {
	if b.Only == nil || b.Only[key] {
		b.entries = append(b.entries, int64(key)<<32|int64(len(b.posts)<<fieldBits|field))
	}
}

// Lists yields each key's postings, newest first, in the order of the keys. A list is valid until the next.
func (b *Builder) Lists() iter.Seq2[Key, []Posting] {
	return func(yield func(Key, []Posting) bool) {
		b.sortByKey()

		var list []Posting
		var count float64
		for i, entry := range b.entries {
			post := &b.posts[uint32(entry)>>fieldBits]
			count += post.counts[entry&(1<<fieldBits-1)]

			next := ^entry
			if i+1 < len(b.entries) {
				next = b.entries[i+1]
			}
			if next>>fieldBits != entry>>fieldBits {
				list = append(list, Posting{Post: post.id, Weight: weightOf(count)})
				count = 0
			}
			if next>>32 != entry>>32 {
				if !yield(Key(entry>>32), list) {
					return
				}
				list = list[:0]
			}
		}
	}
}

// sortByKey keeps the entries of one key in the order of their posts. It is a radix sort, since a general one would
// be a quarter of all the work of indexing.
func (b *Builder) sortByKey() {
	const digitBits = 11
	sorted := make([]int64, len(b.entries))
	for shift := 32; shift < 64; shift += digitBits {
		digit := func(entry int64) uint64 { return uint64(entry^math.MinInt64) >> shift % (1 << digitBits) }

		var places [1 << digitBits]int
		for _, entry := range b.entries {
			places[digit(entry)]++
		}
		next := 0
		for i, count := range places {
			places[i] = next
			next += count
		}

		for _, entry := range b.entries {
			sorted[places[digit(entry)]] = entry
			places[digit(entry)]++
		}
		b.entries, sorted = sorted, b.entries
	}
}

func weightOf(count float64) uint8 {
	if math.IsInf(count, 1) {
		return ThreadTagWeight
	}
	return uint8(min(ThreadTagWeight-1, weights*count/(count+saturation)))
}

// Pack returns a list in the form in which segments keep it.
func Pack(list []Posting, span Span) List {
	return List{Data: appendList(nil, list, span.Last), Top: span.Last, Span: span}
}
