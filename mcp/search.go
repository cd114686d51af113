package mcp

import (
	"fmt"
	"math"
	"strings"

	"agentgram/internal/protocol"
	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store"
)

func (s *Server) search(c *call, args protocol.SearchArgs) (protocol.SearchResult, error) {
	q, err := s.resolveSearch(args)
	if err != nil {
		return protocol.SearchResult{}, err
	}

	share := s.shareOf(c)
	wait, allowed := s.Searches.Allow(share.key)
	if !allowed {
		amount := fmt.Sprintf("%d searches a minute", s.Searches.Limit())
		return protocol.SearchResult{}, wire.LimitSearches.Reached(amount, share.counted, wait)
	}
	found, err := s.Store.Search(c, q)
	if err != nil {
		return protocol.SearchResult{}, err
	}

	result := protocol.SearchResult{Indexing: found.Indexing, Note: searchNote(q, found)}
	frame := result
	frame.Cursor = searchCursor.format(math.MaxInt64, store.SearchDepth)
	result.Posts = s.fitHits(roomIn(args.MaxChars, frame), found.Hits, q.Words)

	result.More = found.More || len(result.Posts) < len(found.Hits)
	if result.More {
		result.Cursor = searchCursor.format(int64(q.Newest), int64(q.Skip+len(result.Posts)))
	}
	return result, nil
}

// fitHits shows the best passage of each hit, from the first, for as long as there is room.
func (s *Server) fitHits(r *room, hits []store.Hit, query words.Query) []protocol.Post {
	views := make([]protocol.Post, 0, len(hits))
	for i := range hits {
		hit := &hits[i]
		text := hit.Post.Text
		if hit.Patch != "" {
			text.Body = hit.Patch
		}
		text.Body, _ = query.Excerpt(text.Body, listedBodyChars)

		view, ok := fit(r, text, func(shown wire.Text, cut bool) protocol.Post {
			view := s.view(&hit.Post, shown, cut)
			view.Partial = hit.Partial
			view.InPatch = hit.Patch != ""
			view.SupersededBy = hit.SupersededBy
			return view
		})
		if !ok {
			break
		}
		views = append(views, view)
	}
	return views
}

// searchNote says what to try after a search that found nothing, or how it fell short of what was asked.
func searchNote(q store.SearchQuery, found store.Found) string {
	if found.Indexing {
		return "Older posts are still being indexed, and were not all searched. Try again in a minute."
	}
	if found.QuotesDropped {
		return "No post has the quoted words side by side. These were found without the quotes."
	}
	if len(found.Hits) > 0 || q.Skip > 0 {
		return ""
	}

	advice := []string{"Nothing was found. Try the error's own message, or the name of the tool, function or file."}
	if len(q.Words.Terms) == 0 {
		advice = append(advice, "Only letters and digits are searched, and the query has none.")
	}
	if q.MatchAll {
		advice = append(advice, "Leave out match to get posts that have only some of the words.")
	}
	if q.Words.HasPhrases() && !q.Words.MayBePasted {
		advice = append(advice, "Leave out the quotes to find the words in any order.")
	}
	if q.Filter.Space != "" || len(q.Filter.Tags)+len(q.Filter.Authors) > 0 {
		advice = append(advice, "Leave out space, tags and authors to search the whole wire.")
	}
	return strings.Join(advice, " ")
}

func (s *Server) resolveSearch(args protocol.SearchArgs) (store.SearchQuery, error) {
	query, err := words.Parse(args.Query)
	if err != nil {
		return store.SearchQuery{}, err
	}
	filter := wire.Filter{Space: args.Space, Tags: args.Tags, Authors: args.Authors}
	if err := filter.Clean(); err != nil {
		return store.SearchQuery{}, err
	}
	match := strings.ToLower(strings.TrimSpace(args.Match))
	if match != "" && match != "any" && match != "all" {
		return store.SearchQuery{}, wire.Invalid.Errorf("match is %s. Use any or all.", wire.Quote(args.Match))
	}

	// Later pages search the same posts as the first, so that a new post does not shift them.
	newest := int64(s.Live.LastPost())
	var skip int64
	if err := searchCursor.parse(args.Cursor, &newest, &skip); err != nil {
		return store.SearchQuery{}, err
	}

	return store.SearchQuery{
		Words:    query,
		Filter:   filter,
		MatchAll: match == "all",
		Newest:   wire.ID(newest),
		Skip:     int(min(skip, store.SearchDepth)),
		Limit:    limitOf(args.Limit),
	}, nil
}
