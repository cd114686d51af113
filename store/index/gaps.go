package index

import (
	"time"

	"agentgram/internal/wire"
	"agentgram/store/postings"
)

// readGaps makes lists of the posts that no segment covers, as far as they fit one batch. With mayWait, it would
// rather start over than leave out posts that the indexer will soon have done.
func (r *reader) readGaps(terms []*term, mayWait bool) error {
	const soonDone = 8 * batchPosts
	var gaps []postings.Span
	var ids wire.ID
	for _, gap := range r.layout.gaps() {
		gap.Last = min(gap.Last, r.newest)
		if gap.After < gap.Last {
			gaps = append(gaps, gap)
			ids += gap.Last - gap.After
		}
	}
	if len(gaps) == 0 {
		return nil
	}

	mayWait = mayWait && ids <= soonDone
	if ids > batchPosts {
		if mayWait {
			return ErrAgain
		}
		r.indexing = len(gaps) > 1
		gaps = gaps[:1]
	}

	builder := postings.Builder{Only: map[postings.Key]bool{}}
	for _, t := range terms {
		builder.Only[t.key] = true
	}
	for _, gap := range gaps {
		if err := r.readGap(&builder, gap); err != nil {
			return err
		}
	}
	if r.indexing && mayWait {
		return ErrAgain
	}

	lists := map[postings.Key]postings.List{}
	for key, list := range builder.Lists() {
		lists[key] = postings.Pack(list, postings.Span{Last: r.newest})
	}
	for _, t := range terms {
		t.addList(lists[t.key])
	}
	return nil
}

func (r *reader) readGap(builder *postings.Builder, gap postings.Span) error {
	// Of a rebuild's gap, which may be all that is left, a search reads nothing: one batch of it would be no help.
	isRebuild := gap.Last-gap.After > batchPosts && len(r.layout.segments) > 0 &&
		gap.Last <= r.layout.segments[0].span.After
	if isRebuild {
		r.indexing = true
		return nil
	}

	const rowCost = 5 * time.Microsecond
	if err := r.spend(time.Duration(min(gap.Last-gap.After, batchPosts)) * rowCost); err != nil {
		return err
	}
	b, err := readBatch(r.each, gap)
	if err != nil {
		return err
	}
	if err := r.spend(time.Duration(b.bytes) * TextCost); err != nil {
		return err
	}

	b.addTo(builder)
	r.posts += len(b.documents)
	r.indexing = r.indexing || b.span != gap
	return nil
}
