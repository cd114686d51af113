package mcp

import (
	"fmt"
	"math"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/text/words"
	"agentgram/internal/wire"
	"agentgram/store"
)

type searchArgs struct {
	Query string `arg:"query!" doc:"Words that must all occur; quotes for a phrase"`
	inSpace
	matching
	Cursor string `arg:"cursor"`
	limited
	sized
}

type searchResult struct {
	Posts  []json.RawMessage `json:"posts"`
	Cursor string            `json:"cursor,omitempty"`
	More   bool              `json:"more"`
}

func (s *Server) search(c *call, args *searchArgs) (_ answer, err error) {
	q := store.SearchQuery{
		Filter: wire.Filter{Space: args.Space, Tags: args.Tags, Authors: args.Authors},
		Newest: s.Live.LastPost(), Limit: args.limit(),
	}
	if q.Words, err = words.Parse(args.Query); err != nil {
		return answer{}, err
	}
	if err := q.Filter.Clean(); err != nil {
		return answer{}, err
	}
	var skip int64
	if _, err := searchCursor.parse(args.Cursor, (*int64)(&q.Newest), &skip); err != nil {
		return answer{}, err
	}
	if wait, ok := s.Searches.Allow(c.Address); !ok {
		return answer{}, wire.TooMany(fmt.Sprintf("%d searches a minute", s.Searches.Limit()), wait)
	}
	q.Skip = int(min(skip, store.SearchDepth))
	posts, more, err := s.Store.Search(c, q)
	if err != nil {
		return answer{}, err
	}
	room := args.roomIn(searchResult{Cursor: searchCursor.format(math.MaxInt64)})
	result := searchResult{Posts: s.fitPosts(room, posts, func(text wire.Text) wire.Text {
		text.Body, _ = q.Words.Excerpt(text.Body, listedBodyChars)
		return text
	})}
	if result.More = more || len(result.Posts) < len(posts); result.More {
		result.Cursor = searchCursor.format(int64(q.Newest), int64(q.Skip+len(result.Posts)))
	}
	return answerWith(result), nil
}
