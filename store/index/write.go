package index

import (
	"context"
	"math"
	"math/rand/v2"

	"agentgram/internal/text/words"
	"agentgram/store/pg"
	"agentgram/store/postings"
)

// pagesAtOnce is how many pages one statement reads or writes.
const pagesAtOnce = 512

// segmentWriter writes a new segment, within its caller's transaction.
type segmentWriter struct {
	tx      *pg.Transactor
	segment segment
	pages   postings.Writer
}

func newSegmentWriter(tx *pg.Transactor, span postings.Span, posts int) *segmentWriter {
	return &segmentWriter{
		tx:      tx,
		segment: segment{id: 1 + rand.Int64N(math.MaxInt64), span: span, posts: posts},
		pages:   postings.Writer{Top: span.Last},
	}
}

func (w *segmentWriter) add(ctx context.Context, key postings.Key, list []postings.Posting) error {
	w.pages.Add(key, list)
	if len(w.pages.Pages) < pagesAtOnce {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return w.savePages()
}

func (w *segmentWriter) savePages() error {
	rows := &pg.Rows{Columns: "last_key integer, postings integer, data bytea"}
	for _, page := range w.pages.Pages {
		rows.Add(page.Last, page.Postings, string(page.Data))
		w.segment.bytes += len(page.Data)
	}
	w.pages.Pages = nil
	if rows.Empty() {
		return nil
	}

	st := pg.Statement{Args: []any{w.segment.id}}
	query := `INSERT INTO search_pages SELECT $1, last_key, postings, data FROM ` + st.Table(rows)
	return w.tx.Exec(query, st.Args...)
}

func (w *segmentWriter) close() error {
	w.pages.Close()
	if err := w.savePages(); err != nil {
		return err
	}

	s := w.segment
	return w.tx.Exec(`
		INSERT INTO search_segments (id, after_post, last_post, top_post, version, posts, bytes)
		VALUES ($1, $2, $3, $3, $4, $5, $6)`, s.id, s.span.After, s.span.Last, words.Version, s.posts, s.bytes)
}

// indexNewest makes a segment of the newest posts of a span, and returns it.
func indexNewest(ctx context.Context, tx *pg.Transactor, span postings.Span) (segment, error) {
	b, err := readBatch(tx.Each, span)
	if err != nil {
		return segment{}, err
	}
	var builder postings.Builder
	builder.Grow(b.bytes)
	b.addTo(&builder)

	w := newSegmentWriter(tx, b.span, len(b.documents))
	for key, list := range builder.Lists() {
		if err := w.add(ctx, key, list); err != nil {
			return segment{}, err
		}
	}
	err = w.close()
	return w.segment, err
}

// replaceNewest indexes the newest posts of an outdated segment anew. Its other posts are still found by it.
func replaceNewest(ctx context.Context, tx *pg.Transactor, old segment) error {
	made, err := indexNewest(ctx, tx, old.span)
	if err != nil {
		return err
	}

	if made.span.After == old.span.After {
		return remove(tx, old)
	}
	return tx.Exec(`UPDATE search_segments SET last_post = $2, posts = greatest(posts - $3, 0) WHERE id = $1`,
		old.id, made.span.After, made.posts)
}

// remove deletes a segment. Its pages go in steps, each well inside the time that a statement may take.
func remove(tx *pg.Transactor, s segment) error {
	const stepBytes = 16 << 20
	step := int64(1<<32)/int64(1+s.bytes/stepBytes) + 1 // keys are spread evenly

	for from := int64(math.MinInt32); from <= math.MaxInt32; from += step {
		err := tx.Exec(`DELETE FROM search_pages WHERE segment = $1 AND last_key BETWEEN $2 AND $3`,
			s.id, from, min(from+step-1, math.MaxInt32))
		if err != nil {
			return err
		}
	}
	return tx.Exec(`DELETE FROM search_segments WHERE id = $1`, s.id)
}
