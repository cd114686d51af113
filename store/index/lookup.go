package index

import (
	"bytes"
	"database/sql"
	"errors"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
	"agentgram/store/postings"
)

// ErrAgain says that a search should start over in a moment: a segment was replaced while it was read, or the indexer
// is about to catch up.
var ErrAgain = errors.New("the search index is changing")

// What the pieces of a search take, roughly. They only have to tell a quick search from a costly one.
const (
	termCost    = 200 * time.Microsecond
	lookupCost  = 8 * time.Microsecond
	postingCost = 10 * time.Nanosecond
	// TextCost is that of splitting one byte into words.
	TextCost = 30 * time.Nanosecond
)

// term is a key of a search, with what is known of its lists.
type term struct {
	key   postings.Key
	share postings.Share
	admit bool // its posts are candidates, and not only scored

	posts  int             // that have it
	lists  []postings.List // those that have been read
	long   []longList      // the others
	wanted float64         // how much of each of those is to be read, from 0 to 1
}

type longList struct {
	segment segment
	bytes   int
}

// reader fetches the lists of one search.
type reader struct {
	each   each
	spend  func(time.Duration) error
	newest wire.ID
	layout layout

	posts    int // how many were searched
	indexing bool
}

func (r *reader) listIn(s segment, data []byte) postings.List {
	span := postings.Span{After: s.span.After, Last: min(s.span.Last, r.newest)}
	return postings.List{Data: data, Top: s.top, Span: span}
}

// lookUp reads each term's short lists, and counts its long ones.
func (r *reader) lookUp(terms []*term) error {
	var segments []int64
	for _, s := range r.layout.segments {
		segments = append(segments, s.id)
		r.posts += s.posts
	}
	var keys []int64
	for _, t := range terms {
		keys = append(keys, int64(t.key))
	}

	missing := len(segments) * len(keys)
	if err := r.spend(time.Duration(missing) * lookupCost); err != nil || missing == 0 {
		return err
	}

	var segmentPlace, termPlace, size int
	var page postings.Page
	var data sql.RawBytes
	scan := func(rows *sql.Rows) error {
		if err := rows.Scan(&segmentPlace, &termPlace, &page.Last, &page.Postings, &size, &data); err != nil {
			return err
		}
		missing--
		page.Data = data
		r.note(terms[termPlace-1], r.layout.segments[segmentPlace-1], page, size)
		return nil
	}
	err := r.each(scan, `
		SELECT s.place, k.place, last_key, postings, octet_length(data), CASE WHEN postings = 0 THEN data END
		FROM unnest($1::bigint[]) WITH ORDINALITY s (id, place), unnest($2::integer[]) WITH ORDINALITY k (key, place),
			LATERAL (
				SELECT * FROM search_pages WHERE segment = s.id AND last_key >= k.key ORDER BY last_key LIMIT 1
			) p`,
		pg.Numbers(segments), pg.Numbers(keys))
	return againIf(missing > 0, err)
}

func (r *reader) note(t *term, s segment, page postings.Page, size int) {
	if page.Postings == 0 {
		t.addList(r.listIn(s, bytes.Clone(page.Find(t.key))))
	} else if page.Last == t.key {
		t.long = append(t.long, longList{segment: s, bytes: size})
		t.posts += page.Postings
	}
}

func (t *term) addList(list postings.List) {
	if len(list.Data) > 0 {
		t.lists = append(t.lists, list)
		t.posts += list.Count()
	}
}

// readLong reads as much of the long lists as is wanted.
func (r *reader) readLong(terms []*term) error {
	type request struct {
		term    *term
		segment segment
	}
	var requests []request
	var count float64
	given := &pg.Rows{Columns: "place integer, id bigint, key integer, bytes integer"}
	for _, t := range terms {
		count += t.wanted * float64(t.posts)
		for _, list := range t.long {
			if size := int(t.wanted * float64(list.bytes)); size > 0 {
				given.Add(len(requests), list.segment.id, t.key, size)
				requests = append(requests, request{t, list.segment})
			}
		}
	}
	if err := r.spend(time.Duration(count) * postingCost); err != nil || given.Empty() {
		return err
	}

	missing := len(requests)
	scan := func(rows *sql.Rows) error {
		var place int
		var data []byte
		err := rows.Scan(&place, &data)
		missing--
		t := requests[place].term
		t.lists = append(t.lists, r.listIn(requests[place].segment, data))
		return err
	}
	var st pg.Statement
	query := `SELECT place, substring(data FOR bytes) FROM ` + st.Table(given) + `,
		LATERAL (SELECT data FROM search_pages WHERE segment = given.id AND last_key = given.key OFFSET 0) p`
	err := r.each(scan, query, st.Args...)
	return againIf(missing > 0, err)
}

func againIf(changed bool, err error) error {
	if err == nil && changed {
		return ErrAgain
	}
	return err
}
