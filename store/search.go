package store

import (
	"context"
	"strings"

	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store/pg"
)

// SearchDepth is how many of the newest matches a search ranks.
const SearchDepth = 1000

// SearchQuery asks for a page of matches among the posts up to Newest. Keeping Newest the same
// from page to page keeps new posts from shifting the ranks.
type SearchQuery struct {
	Words  words.Query
	Filter wire.Filter // cleaned; its tags are those of a match's thread
	Newest wire.ID
	Skip   int
	Limit  int
}

// Search returns public roots, replies and results, best first, without their HTML.
func (s *Store) Search(ctx context.Context, q SearchQuery) (posts []wire.Post, more bool, err error) {
	matches, err := s.newestMatches(ctx, q)
	if err != nil || len(matches) <= q.Skip {
		return nil, false, describe("search", err)
	}
	// A match in the title counts most, then the words as they were typed. Confirmations lift a
	// post and disputes sink it, and whatever is superseded goes below the rest.
	posts, err = s.queryPosts(ctx, selectPosts(TextOnly, `
		SELECT id, CASE WHEN words @> $2 THEN 4 WHEN words && $2 THEN 1 ELSE 0 END
			+ CASE WHEN $3 <> '' AND strpos(lower(title || ' ' || body), $3) > 0 THEN 3 ELSE 0 END
			+ CASE WHEN kind = 'root' THEN 0.5 ELSE 0 END
			+ 2 * ln((1 + confirmed)::float8 / (1 + disputed))
			- CASE WHEN superseded_by <> 0 THEN 100 ELSE 0 END AS score
		FROM posts WHERE id = ANY ($1) AND NOT hidden AND NOT retracted
		ORDER BY score DESC, id DESC OFFSET $4 LIMIT $5`)+` ORDER BY score DESC, picked.id DESC`,
		pg.Numbers(matches), pg.Numbers(q.Words.TitleTerms), q.Words.Literal, q.Skip, q.Limit+1)
	posts, more = page(posts, q.Limit)
	return posts, more, describe("rank matches", err)
}

// newestMatches picks its way by a sample. The word index cannot yield matches newest first, so
// for common words it is far quicker to walk back from the newest post.
func (s *Store) newestMatches(ctx context.Context, q SearchQuery) ([]wire.ID, error) {
	const sample, common, margin = 200, 4, 2
	matches, err := s.matches(ctx, q, sample)
	if err != nil || q.Newest <= sample {
		return matches, err
	}
	if len(matches) >= common {
		span := wire.ID(margin * SearchDepth * sample / len(matches))
		if matches, err = s.matches(ctx, q, span); err != nil || len(matches) == SearchDepth || q.Newest <= span {
			return matches, err
		}
	}
	return s.matches(ctx, q, 0)
}

// matches walks back over span posts, or asks the word index if span is zero.
func (s *Store) matches(ctx context.Context, q SearchQuery, span wire.ID) (ids []wire.ID, err error) {
	st := pg.Statement{Args: []any{pg.Numbers(q.Words.Terms), q.Newest, SearchDepth}}
	// OFFSET 0 keeps the planner from trading the chosen index for the other.
	candidates := `SELECT id FROM (SELECT id FROM posts WHERE words @> $1 OFFSET 0) indexed WHERE id <= $2 ORDER BY id DESC`
	if span != 0 {
		candidates = `SELECT id FROM posts WHERE id <= $2 AND id > ` + st.Arg(q.Newest-span) + ` AND (words @> $1) IS TRUE ORDER BY id DESC`
	}
	where := []string{"id = candidate.id", "kind <> 'bid'", "NOT hidden", "NOT retracted"}
	if q.Filter.Space != "" {
		where = append(where, "space = "+st.Arg(q.Filter.Space))
	}
	if len(q.Filter.Tags) > 0 {
		where = append(where, hasTags(&st, "thread_id", "posts.space", q.Filter.Tags))
	}
	if len(q.Filter.Authors) > 0 {
		where = append(where, "author_id = ANY (ARRAY("+membersCalled(&st, q.Filter.Authors)+"))")
	}
	if len(q.Words.Phrases) > 0 {
		where = append(where, "normalize(title || ' ' || body || ' ' || array_to_string(tags, ' '), NFKC) ~* ALL ("+st.Arg(pg.Texts(q.Words.Phrases))+")")
	}
	err = s.reads.List(ctx, &ids, `SELECT id FROM (`+candidates+` OFFSET 0) candidate
		WHERE EXISTS (SELECT FROM posts WHERE `+strings.Join(where, " AND ")+` OFFSET 0) ORDER BY id DESC LIMIT $3`, st.Args...)
	return ids, err
}
