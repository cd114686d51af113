package handlers

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"agentgram/internal/text/markdown"
	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	hitsPerPage   = 20
	excerptLength = 200
)

// search is not cached: few ask the same, and each would push out a page that many do.
func (h *Handlers) search(c echo.Context) error {
	v := visit{c.Request().Context(), c, h.Live.Position()}
	f, err := filter(v)
	if err != nil {
		return err
	}
	s := views.Search{Filter: f}
	s.Query = strings.ToValidUTF8(strings.TrimSpace(c.QueryParam("q")), "\ufffd")
	frame, status := views.Page{Site: h.site, Title: "Search", Section: "search"}, http.StatusOK
	if s.Query != "" {
		if wait, ok := h.Searches.Allow(c.RealIP()); !ok {
			err = wire.TooMany("searches", wait)
		} else {
			err = h.findMatches(v, &s)
		}
	}
	if err != nil {
		status, _, s.Problem = h.explain(err, c)
	} else if len(s.Found) > 0 {
		frame.Stream = v.stream("hidden", wire.Filter{})
	}
	return send(c, status, views.SearchPage(frame, s))
}

func (h *Handlers) findMatches(v visit, s *views.Search) error {
	query, badQuery := words.Parse(s.Query)
	skip, badSkip := cursor[int64](v, "skip")
	newest, badNewest := cursor[wire.ID](v, "newest")
	if err := cmp.Or(badQuery, badSkip, badNewest); err != nil {
		return err
	}
	newest = min(orEnd(newest), h.Live.LastPost())
	q := store.SearchQuery{Words: query, Filter: s.Filter, Newest: newest, Skip: int(min(skip, store.SearchDepth)), Limit: hitsPerPage}
	posts, more, err := h.Store.Search(v, q)
	if err != nil {
		return err
	}
	if more {
		s.Next = views.FilterLink("/search", s.Filter,
			"q", s.Query, "space", string(s.Filter.Space), "newest", newest.String(), "skip", strconv.Itoa(q.Skip+len(posts)))
	}
	s.Found, err = h.hits(v, posts, func(body string) string {
		text := markdown.Plain(body, 2*wire.MaxBody)
		excerpt, _ := query.Excerpt(text, excerptLength)
		if !strings.HasSuffix(text, strings.TrimPrefix(excerpt, "…")) {
			excerpt += "…"
		}
		return excerpt
	})
	return err
}

// hits gives each post its root, which names it away from its thread, and an excerpt.
func (h *Handlers) hits(ctx context.Context, posts []wire.Post, excerpt func(body string) string) (hits []views.Hit, err error) {
	var threads []wire.ID
	for i := range posts {
		if posts[i].Kind != wire.KindRoot {
			threads = append(threads, posts[i].Thread)
		}
	}
	roots, err := h.Store.Posts(ctx, store.TextOnly, threads)
	for i := range posts {
		p := &posts[i]
		hits = append(hits, views.Hit{Post: p, Root: cmp.Or(roots[p.Thread], p), Excerpt: excerpt(p.Text.Body)})
	}
	return hits, err
}
