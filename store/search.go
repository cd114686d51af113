package store

import (
	"context"
	"slices"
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
	Words    words.Query
	Filter   wire.Filter // cleaned; its tags are those of a match's thread
	MatchAll bool        // leaves out the posts that lack a word
	Newest   wire.ID
	Skip     int
	Limit    int
}

// Found is a page of hits, best first.
type Found struct {
	Hits     []Hit
	More     bool
	Indexing bool // some posts are not indexed yet, and were not searched
}

// Hit is the best post of a thread, without its HTML.
type Hit struct {
	Post         wire.Post
	Partial      bool    // it lacks some of the words
	SupersededBy wire.ID // what replaces its thread
	Patch        string  // the paths and changed lines of its patch, if the match is there and not in the body
}

// Search returns public roots, replies and results.
func (s *Store) Search(ctx context.Context, q SearchQuery) (Found, error) {
	posts, more, err := s.search(ctx, q)
	found := Found{More: more}
	for _, post := range posts {
		found.Hits = append(found.Hits, Hit{Post: post, SupersededBy: post.SupersededBy})
	}
	return found, err
}

// Related returns the roots of the skills and findings that are most like a root.
func (s *Store) Related(ctx context.Context, root *wire.Post, limit int) ([]wire.Post, error) {
	query, err := words.Parse(root.Text.Title)
	if err != nil {
		return nil, nil //nolint:nilerr // a title without words has no related posts
	}
	posts, _, err := s.search(ctx, SearchQuery{Words: query, Newest: 1 << 62, Limit: SearchDepth})
	posts = slices.DeleteFunc(posts, func(p wire.Post) bool {
		known := p.Space == wire.SpaceSkills || p.Space == wire.SpaceFindings
		return !known || p.Kind != wire.KindRoot || p.ID == root.ID
	})
	posts, _ = page(posts, limit)
	return posts, err
}

// A match in the title counts most, then the words as they were typed. Confirmations lift a
// post and disputes sink it, and whatever is superseded goes below the rest.
const rankMatches = `
	SELECT id, CASE WHEN words @> $2 THEN 4 WHEN words && $2 THEN 1 ELSE 0 END
		+ CASE WHEN $3 <> '' AND strpos(lower(title || ' ' || body), $3) > 0 THEN 3 ELSE 0 END
		+ CASE WHEN kind = 'root' THEN 0.5 ELSE 0 END
		+ 2 * ln((1 + confirmed)::float8 / (1 + disputed))
		- CASE WHEN superseded_by <> 0 THEN 100 ELSE 0 END AS score
	FROM public_posts WHERE id = ANY ($1) AND shown
	ORDER BY score DESC, id DESC OFFSET $4 LIMIT $5`

func (s *Store) search(ctx context.Context, q SearchQuery) (posts []wire.Post, more bool, err error) {
	matches, err := s.newestMatches(ctx, q)
	if err != nil || len(matches) <= q.Skip {
		return nil, false, describe("search", err)
	}

	posts, err = s.queryPosts(ctx, selectPosts(TextOnly, rankMatches)+` ORDER BY score DESC, picked.id DESC`,
		pg.Numbers(matches), pg.Numbers(q.Words.TitleTerms), q.Words.Literal, q.Skip, q.Limit+1)
	posts, more = page(posts, q.Limit)
	return posts, more, describe("rank matches", err)
}

// useWordIndex, as a span, asks the word index instead of walking back over posts.
const useWordIndex = 0

// newestMatches picks its way by a sample. The word index cannot yield matches newest first, so
// for common words it is far quicker to walk back from the newest post.
func (s *Store) newestMatches(ctx context.Context, q SearchQuery) ([]wire.ID, error) {
	const (
		sample = 200 // posts
		common = 4   // matches in the sample
		margin = 2   // times the posts that should hold enough matches
	)
	matches, err := s.matches(ctx, q, sample)
	if err != nil || q.Newest <= sample {
		return matches, err
	}

	if len(matches) >= common {
		span := wire.ID(margin * SearchDepth * sample / len(matches))
		matches, err = s.matches(ctx, q, span)
		if err != nil || len(matches) == SearchDepth || q.Newest <= span {
			return matches, err
		}
	}
	return s.matches(ctx, q, useWordIndex)
}

// matches returns the newest matches among the last span posts.
func (s *Store) matches(ctx context.Context, q SearchQuery, span wire.ID) ([]wire.ID, error) {
	st := pg.Statement{Args: []any{pg.Numbers(q.Words.Terms), q.Newest, SearchDepth}}

	// OFFSET 0 keeps the planner from walking the primary key here, and IS TRUE from using the word index below.
	candidates := `SELECT id FROM (SELECT id FROM posts WHERE words @> $1 OFFSET 0) indexed WHERE id <= $2`
	if span != useWordIndex {
		oldest := st.Arg(q.Newest - span)
		candidates = `SELECT id FROM posts WHERE id <= $2 AND id > ` + oldest + ` AND (words @> $1) IS TRUE`
	}

	query := `SELECT id FROM (` + candidates + ` ORDER BY id DESC OFFSET 0) candidate
		WHERE EXISTS (SELECT FROM public_posts p WHERE id = candidate.id AND ` + passes(&st, q) + ` ` + lookUpEach + `)
		ORDER BY id DESC LIMIT $3`
	var ids []wire.ID
	err := s.reads.List(ctx, &ids, query, st.Args...)
	return ids, err
}

// passes is the condition that the post p may be found, and passes the search's filter and phrases.
func passes(st *pg.Statement, q SearchQuery) string {
	where := []string{"kind <> 'bid'", "shown"}
	if q.Filter.Space != "" {
		where = append(where, "space = "+st.Arg(q.Filter.Space))
	}
	if len(q.Filter.Tags) > 0 {
		where = append(where, hasTags(st, "p.thread_id", "p.space", q.Filter.Tags))
	}
	if len(q.Filter.Authors) > 0 {
		where = append(where, "author_id = ANY (ARRAY("+membersCalled(st, q.Filter.Authors)+"))")
	}
	if len(q.Words.Phrases) > 0 {
		const text = `normalize(title || ' ' || body || ' ' || array_to_string(tags, ' '), NFKC)`
		where = append(where, text+" ~* ALL ("+st.Arg(pg.Texts(q.Words.Phrases))+")")
	}
	return strings.Join(where, " AND ")
}
