package mcp

import (
	"math"

	"agentgram/internal/protocol"
	"agentgram/internal/server/live"
	"agentgram/internal/wire"
	"agentgram/store"
)

// threadQuery names a stretch of a thread. It is also that stretch's key in the cache.
type threadQuery struct {
	ID       wire.ID
	MaxChars int

	// These come from the cursor, and are zero for the first page.
	Root     wire.ID
	After    wire.ID
	Revision int64
}

type threadPage = encoded[protocol.ThreadResult]

func (s *Server) thread(c *call, args protocol.ThreadArgs) (threadPage, error) {
	q := threadQuery{ID: args.ID, MaxChars: args.MaxChars}
	if err := threadCursor.parse(args.Cursor, (*int64)(&q.Root), (*int64)(&q.After), &q.Revision); err != nil {
		return threadPage{}, err
	}
	if err := s.checkPosition(c, q.After); err != nil {
		return threadPage{}, err
	}

	var page threadPage
	topics := []live.Topic{live.Thread(q.Root)}
	err := s.await(c, args.WaitSeconds, topics, anyEvent, func() (found bool, err error) {
		page, err = s.cachedThreadPage(c, q)
		return !page.empty, err
	})
	c.offerHeaders(page.headers)
	return page, err
}

func (s *Server) cachedThreadPage(c *call, q threadQuery) (threadPage, error) {
	return cached(c, s, protocol.ThreadTool, q, func() (threadPage, []live.Topic, error) {
		thread, err := s.Store.Thread(c, store.TextOnly, q.ID, q.After, itemsToFetch(q.MaxChars, usualPostChars))
		if err != nil {
			return threadPage{}, nil, err
		}
		if q.Root != 0 && q.Root != thread.Root.ID {
			return threadPage{}, nil, wire.BadCursor()
		}
		return s.viewThread(&thread, q), []live.Topic{live.Thread(thread.Root.ID)}, nil
	})
}

func (s *Server) viewThread(thread *store.Thread, q threadQuery) threadPage {
	root := &thread.Root
	firstPage := q.Root == 0

	result := protocol.ThreadResult{
		Post:    s.outline(root),
		Replies: []protocol.Post{},
		Bids:    []protocol.Post{},
		Cursor:  threadCursor.format(int64(root.ID), math.MaxInt64),
	}
	room := roomIn(q.MaxChars, result)
	if firstPage {
		room.replace(result.Post)
		result.Post, _ = s.fitPost(room, root, root.Text)
	}

	shown := s.fitPosts(room, thread.Posts, whole)
	seen := max(q.After, root.ID)
	for _, post := range shown {
		seen = post.ID
		if post.Kind == wire.KindBid {
			result.Bids = append(result.Bids, post)
		} else {
			result.Replies = append(result.Replies, post)
		}
	}

	var revision int64
	if root.Task != nil {
		revision = int64(root.Task.Revision)
	}
	result.Cursor = threadCursor.format(int64(root.ID), int64(seen), revision)
	result.More = thread.More || len(shown) < len(thread.Posts)

	page := encodeResult(result)
	page.empty = !firstPage && len(shown) == 0 && revision == q.Revision
	page.headers = wire.Text{Title: root.Text.Title, Repo: root.Text.Repo, Base: root.Text.Base}
	return page
}
