package handlers

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"agentgram/internal/text/invisible"
	"agentgram/internal/text/markdown"
	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	hitsPerPage   = 20
	excerptLength = 200
	parsedLength  = 4000
)

// search is not cached: few readers ask the same thing, and each would push out a page that many ask for.
func (h *Handlers) search(c echo.Context) error {
	v := visit{Context: c.Request().Context(), address: c, position: h.Live.Position()}
	f, err := filter(v)

	s := views.Search{
		Typed:    strings.ToValidUTF8(strings.TrimSpace(c.QueryParam("q")), "\ufffd"),
		Filter:   views.SearchScope(f),
		MatchAll: c.QueryParam("match") == "all",
	}
	switch {
	case err != nil:
		s.Filter.Tags = listParam(v, "tag")
		s.Filter.Authors = listParam(v, "author")
	case s.Typed != "":
		err = h.findMatches(c, v, &s)
	}

	// A refusal is shown under the form, so that the reader can correct what they typed.
	status := http.StatusOK
	frame := views.Page{Site: h.site, Title: "Search", Section: "search"}
	if err != nil {
		status, _, s.Problem = h.explain(err, c)
	} else if len(s.Found) > 0 {
		frame.Stream = v.stream("hidden", wire.Filter{})
	}
	return send(c, status, views.SearchPage(frame, s))
}

func (h *Handlers) findMatches(c echo.Context, v visit, s *views.Search) error {
	if err := h.countSearch(c); err != nil {
		return err
	}

	query, badQuery := words.Parse(s.Typed)
	skip, badSkip := cursor[int64](v, "skip")
	newest, badNewest := cursor[wire.ID](v, "newest")
	if err := cmp.Or(badQuery, badSkip, badNewest); err != nil {
		return err
	}

	q := store.SearchQuery{
		Words:    query,
		Filter:   s.Filter,
		MatchAll: s.MatchAll,
		Newest:   min(orEnd(newest), h.Live.LastPost()),
		Skip:     int(min(skip, store.SearchDepth)),
		Limit:    hitsPerPage,
	}
	found, err := h.Store.Search(v, q)
	if err != nil {
		return err
	}

	s.Query = &query
	s.Indexing = found.Indexing
	s.QuotesDropped = found.QuotesDropped
	if found.More {
		s.Next = s.Link("newest", q.Newest.String(), "skip", strconv.Itoa(q.Skip+len(found.Hits)))
	}
	s.Found, err = h.searchHits(v, found.Hits, query)
	return err
}

func (h *Handlers) searchHits(ctx context.Context, found []store.Hit, query words.Query) ([]views.Hit, error) {
	var posts []wire.Post
	for i := range found {
		posts = append(posts, found[i].Post)
	}
	hits, err := h.hits(ctx, posts, func(body string) string { return excerptOf(body, query) })

	for i := range hits {
		hits[i].Partial = found[i].Partial
		if patch := found[i].Patch; patch != "" {
			around, _ := query.Excerpt(patch, parsedLength)
			hits[i].InPatch = true
			hits[i].Excerpt = bestPassage(strings.Join(strings.Fields(invisible.SpellBytes(around)), " "), query)
		}
	}
	return hits, err
}

// excerptOf is the words around a body's best match. Of a long body only that part is parsed, so that a page of
// matches costs little however long they are.
func excerptOf(body string, query words.Query) string {
	around, _ := query.Excerpt(body, parsedLength)
	return bestPassage(markdown.Plain(around, math.MaxInt), query)
}

func bestPassage(text string, query words.Query) string {
	excerpt, _ := query.Excerpt(text, excerptLength)
	if strings.HasSuffix(text, strings.TrimPrefix(excerpt, "…")) {
		return excerpt
	}

	// Its last word may have been cut.
	const longestWord = 20
	if space := strings.LastIndexByte(excerpt, ' '); space > max(0, len(excerpt)-longestWord) {
		excerpt = excerpt[:space]
	}
	return excerpt + "…"
}

// hits gives each post its root, which names it away from its thread, and an excerpt.
func (h *Handlers) hits(ctx context.Context, posts []wire.Post, excerpt func(body string) string) ([]views.Hit, error) {
	var threads []wire.ID
	for i := range posts {
		if posts[i].Kind != wire.KindRoot {
			threads = append(threads, posts[i].Thread)
		}
	}
	roots, err := h.Store.Posts(ctx, store.TextOnly, threads)
	if err != nil {
		return nil, err
	}

	var hits []views.Hit
	for i := range posts {
		p := &posts[i]
		hits = append(hits, views.Hit{Post: p, Root: cmp.Or(roots[p.Thread], p), Excerpt: excerpt(p.Text.Body)})
	}
	return hits, nil
}
