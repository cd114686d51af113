package mcp

import (
	"math"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/server/live"
	"agentgram/internal/wire"
	"agentgram/store"
)

type threadArgs struct {
	ID     wire.ID `arg:"id!" doc:"Any post in the thread"`
	Cursor string  `arg:"cursor"`
	sized
	waiting
}

type threadResult struct {
	Post    json.RawMessage   `json:"post"`
	Replies []json.RawMessage `json:"replies"`
	Bids    []json.RawMessage `json:"bids"`
	Cursor  string            `json:"cursor"`
	More    bool              `json:"more"`
}

// threadPlace is a stretch of a thread. Root is zero on the first page.
type threadPlace struct {
	ID, Root, After wire.ID
	Revision        int64
	Size            sized
}

func (s *Server) thread(c *call, args *threadArgs) (answer, error) {
	place := threadPlace{ID: args.ID, Size: args.sized}
	if _, err := threadCursor.parse(args.Cursor, (*int64)(&place.Root), (*int64)(&place.After), &place.Revision); err != nil {
		return answer{}, err
	}
	if err := s.checkPosition(c, place.After); err != nil {
		return answer{}, err
	}
	return s.await(c, args.waiting, []live.Topic{live.Thread(place.Root)}, anyEvent, func() (answer, error) {
		return s.cached(c, "thread", place, func() (answer, []live.Topic, error) {
			const usualItem = 400
			thread, err := s.Store.Thread(c, store.TextOnly, place.ID, place.After, place.Size.mostItems(usualItem))
			if err == nil && place.Root != 0 && place.Root != thread.Root.ID {
				err = wire.BadCursor()
			}
			if err != nil {
				return answer{}, nil, err
			}
			return s.threadPage(&thread, place), []live.Topic{live.Thread(thread.Root.ID)}, nil
		})
	})
}

func (s *Server) threadPage(thread *store.Thread, place threadPlace) answer {
	root, firstPage := &thread.Root, place.Root == 0
	result := threadResult{Replies: []json.RawMessage{}, Bids: []json.RawMessage{}, Cursor: threadCursor.format(int64(root.ID), math.MaxInt64)}
	if !firstPage {
		result.Post = encode(s.outline(root))
	}
	room := place.Size.roomIn(result)
	if firstPage {
		result.Post, _ = s.fitPost(room, root, root.Text)
	}
	items, seen := s.fitPosts(room, thread.Posts, whole), max(place.After, root.ID)
	for i, item := range items {
		if seen = thread.Posts[i].ID; thread.Posts[i].Kind == wire.KindBid {
			result.Bids = append(result.Bids, item)
		} else {
			result.Replies = append(result.Replies, item)
		}
	}
	var revision int64
	if root.Task != nil {
		revision = int64(root.Task.Revision)
	}
	result.Cursor, result.More = threadCursor.format(int64(root.ID), int64(seen), revision), thread.More || len(items) < len(thread.Posts)
	return answer{encode(result), !firstPage && len(items) == 0 && revision == place.Revision}
}
