// Package index keeps the search index in Postgres, and ranks posts by it. The index is derived from the posts, away
// from the log's lock, and none of it is kept in memory.
//
// It is made of segments. Each has the postings of a span of post ids, and is written, merged or replaced in one
// transaction. Spans never overlap. Posts that no segment covers yet are read directly by each search.
package index

import (
	"context"
	"database/sql"
	"slices"

	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store/pg"
	"agentgram/store/postings"
)

// each runs a query, in a transaction or outside one.
type each func(scan pg.Scan, query string, args ...any) error

func eachIn(ctx context.Context, db *pg.Pool) each {
	return func(scan pg.Scan, query string, args ...any) error { return db.Each(ctx, scan, query, args...) }
}

type segment struct {
	id      int64
	span    postings.Span // shrinks from the top while an outdated segment is replaced
	top     wire.ID       // where the span ended at first
	version int           // of the words package
	posts   int
	bytes   int
}

func (s segment) outdated() bool { return s.version < words.Version }

// layout is the index at one moment.
type layout struct {
	segments []segment // newest first
	lastPost wire.ID
}

func readLayout(each each) (layout, error) {
	var l layout
	scan := func(rows *sql.Rows) error {
		var s segment
		err := rows.Scan(&l.lastPost, &s.id, &s.span.After, &s.span.Last, &s.top, &s.version, &s.posts, &s.bytes)
		if s.id != 0 {
			l.segments = append(l.segments, s)
		}
		return err
	}

	// The row of zeros brings the last post while there are no segments.
	err := each(scan, `SELECT (SELECT coalesce(max(id), 0) FROM posts), s.* FROM (
			SELECT id, after_post, last_post, top_post, version, posts, bytes FROM search_segments
			UNION ALL SELECT 0, 0, 0, 0, 0, 0, 0
		) s ORDER BY last_post DESC`)
	return l, err
}

// gaps returns the spans that no segment covers, newest first.
func (l layout) gaps() (gaps []postings.Span) {
	last := l.lastPost
	for _, s := range l.segments {
		if s.span.Last < last {
			gaps = append(gaps, postings.Span{After: s.span.Last, Last: last})
		}
		last = s.span.After
	}
	if last > 0 {
		gaps = append(gaps, postings.Span{Last: last})
	}
	return gaps
}

func (l layout) newestOutdated() (segment, bool) {
	i := slices.IndexFunc(l.segments, segment.outdated)
	if i < 0 {
		return segment{}, false
	}
	return l.segments[i], true
}

// A search looks each term up in each segment, and a merge writes its postings once more. So small segments are
// merged early, and large ones only when there are several of a size.
const (
	tinyBytes  = 32 << 10
	smallBytes = 1 << 20
	maxBytes   = 256 << 20 // what one transaction should write
	mergeWidth = 5
)

// nextMerge returns the longest run of neighbours that is worth merging.
func (l layout) nextMerge() (best []segment) {
	for first := range l.segments {
		var bytes, largest int
		for last := first; last < len(l.segments); last++ {
			s := l.segments[last]
			bytes += s.bytes
			largest = max(largest, s.bytes)

			touches := last == first || l.segments[last-1].span.After == s.span.Last
			if !touches || s.version != words.Version || bytes > maxBytes {
				break
			}

			run := l.segments[first : last+1]
			if len(run) > max(1, len(best)) && worthMerging(bytes, largest) {
				best = run
			}
		}
	}
	return best
}

func worthMerging(bytes, largest int) bool {
	if bytes <= tinyBytes {
		return true
	}

	// Near the limit, a run as wide as usual would never fit.
	if bytes <= smallBytes || bytes > maxBytes/2 {
		return 2*bytes >= 3*largest
	}
	return bytes >= mergeWidth*largest
}
