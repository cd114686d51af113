package index

import (
	"context"
	"database/sql"
	"math"

	"agentgram/store/pg"
	"agentgram/store/postings"
)

// merge replaces neighbouring segments, newest first, with one that lacks what was purged.
func merge(ctx context.Context, tx *pg.Transactor, segments []segment, purged purges) error {
	var readers []*segmentReader
	var posts int
	for _, s := range segments {
		r := &segmentReader{tx: tx, segment: s, from: math.MinInt32}
		if err := r.fill(); err != nil {
			return err
		}
		readers = append(readers, r)
		posts += s.posts
	}

	span := postings.Span{After: segments[len(segments)-1].span.After, Last: segments[0].span.Last}
	w := newSegmentWriter(tx, span, posts)
	var list []postings.Posting
	for key, more := lowestKey(readers); more; key, more = lowestKey(readers) {
		list = list[:0]
		for _, r := range readers {
			var err error
			list, err = r.take(list, key)
			if err != nil {
				return err
			}
		}
		if err := w.add(ctx, key, purged.erase(list)); err != nil {
			return err
		}
	}

	for _, s := range segments {
		if err := remove(tx, s); err != nil {
			return err
		}
	}
	return w.close()
}

func lowestKey(readers []*segmentReader) (lowest postings.Key, found bool) {
	for _, r := range readers {
		if len(r.lists) > 0 && (!found || r.lists[0].key < lowest) {
			lowest = r.lists[0].key
			found = true
		}
	}
	return lowest, found
}

// segmentReader goes through the lists of a segment in the order of their keys, a few pages at a time.
type segmentReader struct {
	tx      *pg.Transactor
	segment segment
	from    int64       // the lowest key that is not read yet
	lists   []keyedList // read and not taken; empty only at the segment's end
	buffer  []keyedList
}

type keyedList struct {
	key  postings.Key
	data []byte
}

// take appends the postings of a key, if that is the next in the segment.
func (r *segmentReader) take(list []postings.Posting, key postings.Key) ([]postings.Posting, error) {
	if len(r.lists) == 0 || r.lists[0].key != key {
		return list, nil
	}

	for p := range (postings.List{Data: r.lists[0].data, Top: r.segment.top, Span: r.segment.span}).All() {
		list = append(list, p)
	}
	r.lists = r.lists[1:]
	return list, r.fill()
}

func (r *segmentReader) fill() error {
	if len(r.lists) > 0 || r.from > math.MaxInt32 {
		return nil
	}

	r.buffer = r.buffer[:0]
	scan := func(rows *sql.Rows) error {
		var page postings.Page
		err := rows.Scan(&page.Last, &page.Postings, &page.Data)
		for key, data := range page.Lists() {
			r.buffer = append(r.buffer, keyedList{key, data})
		}
		r.from = int64(page.Last) + 1
		return err
	}

	const pages = pagesAtOnce / 8 // since several segments are read at once
	err := r.tx.Each(scan, `
		SELECT last_key, postings, data FROM search_pages
		WHERE segment = $1 AND last_key >= $2 ORDER BY last_key LIMIT $3`, r.segment.id, r.from, pages)
	r.lists = r.buffer
	return err
}
