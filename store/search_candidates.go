package store

import (
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"agentgram/internal/wire"
	"agentgram/store/pg"
	"agentgram/store/postings"
)

// candidate is a post that is shown and passes the filter, with a score that takes in what members said of it.
type candidate struct {
	postings.Scored
	thread       wire.ID
	supersededBy wire.ID // of its thread
}

// A search goes deeper into the ranking in steps, since most are answered by its top. The steps are the same for
// every page, and so is the order.
const (
	firstDepth = 64
	depthStep  = 5
	maxDepth   = 8000
)

// candidates hands out the posts of a ranking, best first.
type candidates struct {
	*search
	tally *postings.Tally

	depth   int
	checked map[wire.ID]bool
	waiting []candidate // best first
	floor   float32     // no post below the depth scores more
	ended   bool
}

// next returns up to n more candidates, and none only at the end.
func (c *candidates) next(ctx context.Context, n int) ([]candidate, error) {
	for {
		ready := 0
		for ready < min(n, len(c.waiting)) && (c.ended || c.waiting[ready].Score >= c.floor) {
			ready++
		}
		if ready > 0 || c.ended {
			next := c.waiting[:ready]
			c.waiting = c.waiting[ready:]
			return next, nil
		}

		if err := c.deepen(ctx); err != nil {
			return nil, err
		}
	}
}

func (c *candidates) deepen(ctx context.Context) error {
	c.depth = max(firstDepth, c.depth*depthStep)
	best := c.tally.Best(c.depth)
	c.ended = len(best) < c.depth || c.depth >= maxDepth
	if !c.ended {
		c.floor = best[len(best)-1].Score
	}

	// Confirmations can lift a post from far down.
	if c.depth == firstDepth && !c.ended {
		confirmed, err := c.mostConfirmed(ctx)
		if err != nil {
			return err
		}
		best = append(best, c.tally.BestAmong(firstDepth, confirmed)...)
	}

	if c.checked == nil {
		c.checked = map[wire.ID]bool{}
	}
	scores := map[wire.ID]float32{}
	for _, scored := range best {
		if !c.checked[scored.Post] {
			c.checked[scored.Post] = true
			scores[scored.Post] = scored.Score
		}
	}

	err := c.readStanding(ctx, scores)
	slices.SortFunc(c.waiting, func(a, b candidate) int { return a.Compare(b.Scored) })
	return err
}

func (c *candidates) mostConfirmed(ctx context.Context) ([]wire.ID, error) {
	const most = 2000
	var ids []wire.ID
	err := c.store.reads.List(ctx, &ids, `
		SELECT id FROM posts WHERE confirmed > 0 ORDER BY confirmed DESC, id DESC LIMIT $1`, most)
	return ids, err
}

// readStanding adds those of the posts that may be found to the waiting ones.
func (c *candidates) readStanding(ctx context.Context, scores map[wire.ID]float32) error {
	const postCost = 8 * time.Microsecond
	if err := c.turn.Spend(ctx, time.Duration(len(scores))*postCost); err != nil || len(scores) == 0 {
		return err
	}

	var posts []wire.Post // without text, and each superseded as its thread is
	scan := func(rows *sql.Rows) error {
		var p wire.Post
		err := rows.Scan(&p.ID, &p.Thread, &p.Confirmed, &p.Disputed, &p.SupersededBy)
		posts = append(posts, p)
		return err
	}

	st := pg.Statement{Args: []any{pg.Numbers(slices.Collect(maps.Keys(scores)))}}
	query := `SELECT p.id, thread_id, confirmed, disputed,
			CASE WHEN kind = 'root' THEN superseded_by
				ELSE (SELECT superseded_by FROM posts WHERE id = p.thread_id) END
		FROM unnest($1::bigint[]) ranked (id),
			LATERAL (SELECT * FROM public_posts WHERE id = ranked.id ` + lookUpEach + `) p
		WHERE ` + c.passes(&st)
	if err := c.store.reads.Each(ctx, scan, query, st.Args...); err != nil {
		return err
	}
	if err := c.store.followSuperseding(ctx, posts); err != nil {
		return err
	}

	for i := range posts {
		p := &posts[i]
		if c.relatedTo == 0 || p.SupersededBy == 0 {
			scored := postings.Scored{Post: p.ID, Score: scores[p.ID] * trust(p)}
			c.waiting = append(c.waiting, candidate{Scored: scored, thread: p.Thread, supersededBy: p.SupersededBy})
		}
	}
	return nil
}

// trust is the factor by which confirmations lift a post, and disputes and superseding sink it. It is bounded, so that
// no number of confirmations makes up for a poor match.
func trust(p *wire.Post) float32 {
	factor := math.Cbrt(float64(1+p.Confirmed) / float64(1+p.Disputed))
	factor = min(max(factor, 0.5), 2)
	if p.SupersededBy != 0 {
		factor /= 8
	}
	return float32(factor)
}

// passes is the condition that the post p may be found, and passes the search's filter.
func (s *search) passes(st *pg.Statement) string {
	where := []string{"kind <> 'bid'", "shown"}
	if len(s.spaces) > 0 {
		where = append(where, "space = ANY ("+st.Arg(pg.Texts(s.spaces))+")")
	}
	if len(s.Filter.Tags) > 0 {
		where = append(where, hasTags(st, "p.thread_id", "p.space", s.Filter.Tags))
	}
	if len(s.Filter.Authors) > 0 {
		where = append(where, "author_id = ANY ("+st.Arg(pg.Numbers(s.authors))+")")
	}
	if s.relatedTo != 0 {
		where = append(where, "kind = 'root'", "p.id <> "+st.Arg(s.relatedTo))
	}
	return strings.Join(where, " AND ")
}
