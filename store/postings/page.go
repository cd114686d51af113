package postings

import (
	"encoding/binary"
	"iter"
	"math"

	"agentgram/internal/wire"
)

// Page is one row of a segment: the short lists of many keys in order, or one long list.
type Page struct {
	Last     Key // no key on it is higher
	Postings int // of a long list; zero on a page of short ones
	Data     []byte
}

const (
	// pageBytes weighs the cost of writing a row against that of reading a page for one list.
	pageBytes = 1200
	// A long list has its own page, so that it can be counted without being read, and be read in part.
	longListBytes = 400
)

// Lists yields the page's keys with their packed lists. On a page of short lists, each is the step up to its key,
// its length and its data.
func (p Page) Lists() iter.Seq2[Key, []byte] {
	return func(yield func(Key, []byte) bool) {
		if p.Postings > 0 {
			yield(p.Last, p.Data)
			return
		}

		key := int64(math.MinInt32)
		for data := p.Data; ; {
			step, stepSize := binary.Uvarint(data)
			if stepSize <= 0 {
				return
			}
			length, lengthSize := binary.Uvarint(data[stepSize:])
			if lengthSize <= 0 || length > uint64(len(data)-stepSize-lengthSize) {
				return
			}
			data = data[stepSize+lengthSize:]

			key += int64(step)
			if !yield(Key(key), data[:length]) {
				return
			}
			data = data[length:]
		}
	}
}

// Find returns the packed list of a key, which is empty if the page has none.
func (p Page) Find(key Key) []byte {
	for next, data := range p.Lists() {
		if next == key {
			return data
		}
		if next > key {
			break
		}
	}
	return nil
}

// Writer packs the lists of one segment into pages.
type Writer struct {
	Top   wire.ID // no posting is above it
	Pages []Page  // those that are full; the caller may take them away

	open          Page
	list          []byte
	hasHighestKey bool
}

// Add takes a list that is newest first within each weight. Keys must rise from call to call.
func (w *Writer) Add(key Key, list []Posting) {
	if len(list) == 0 {
		return
	}

	w.hasHighestKey = key == math.MaxInt32
	w.list = appendList(w.list[:0], list, w.Top)
	if len(w.list) >= longListBytes {
		w.closePage()
		w.Pages = append(w.Pages, Page{Last: key, Postings: len(list), Data: w.list})
		w.list = nil
		return
	}

	if w.open.Data == nil {
		w.open = Page{Last: math.MinInt32, Data: make([]byte, 0, pageBytes+longListBytes)}
	}
	w.open.Data = binary.AppendUvarint(w.open.Data, uint64(int64(key)-int64(w.open.Last)))
	w.open.Data = binary.AppendUvarint(w.open.Data, uint64(len(w.list)))
	w.open.Data = append(w.open.Data, w.list...)
	w.open.Last = key
	if len(w.open.Data) >= pageBytes {
		w.closePage()
	}
}

// Close adds the last page. It reaches to the highest key there is, so that a segment has a page for any key.
func (w *Writer) Close() {
	if w.open.Data != nil || !w.hasHighestKey {
		w.Pages = append(w.Pages, Page{Last: math.MaxInt32, Data: w.open.Data})
	}
}

func (w *Writer) closePage() {
	if w.open.Data != nil {
		w.Pages = append(w.Pages, w.open)
		w.open = Page{}
	}
}
