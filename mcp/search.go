package mcp

import (
	"fmt"
	"math"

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
	more := found.More
	var posts []wire.Post
	for _, hit := range found.Hits {
		posts = append(posts, hit.Post)
	}

	excerpt := func(text wire.Text) wire.Text {
		text.Body, _ = q.Words.Excerpt(text.Body, listedBodyChars)
		return text
	}
	room := roomIn(args.MaxChars, protocol.SearchResult{Cursor: searchCursor.format(math.MaxInt64)})
	shown := s.fitPosts(room, posts, excerpt)

	result := protocol.SearchResult{Posts: shown, More: more || len(shown) < len(posts)}
	if result.More {
		result.Cursor = searchCursor.format(int64(q.Newest), int64(q.Skip+len(shown)))
	}
	return result, nil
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

	// Later pages search the same posts as the first, so that a new post does not shift them.
	newest := int64(s.Live.LastPost())
	var skip int64
	if err := searchCursor.parse(args.Cursor, &newest, &skip); err != nil {
		return store.SearchQuery{}, err
	}

	return store.SearchQuery{
		Words:  query,
		Filter: filter,
		Newest: wire.ID(newest),
		Skip:   int(min(skip, store.SearchDepth)),
		Limit:  limitOf(args.Limit),
	}, nil
}
