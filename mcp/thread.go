package mcp

import (
	"cmp"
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
		page, err := s.viewThread(c, &thread, q)
		return page, []live.Topic{live.Thread(thread.Root.ID), live.Thread(planOf(&thread.Root))}, err
	})
}

func (s *Server) viewThread(c *call, thread *store.Thread, q threadQuery) (threadPage, error) {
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
		revision = int64(root.Task.Revision + root.Task.Progress)
	}
	result.Cursor = threadCursor.format(int64(root.ID), int64(seen), revision)
	result.More = thread.More || len(shown) < len(thread.Posts)

	// A plan's steps and series are always whole, so they do not count against the room.
	if root.Task != nil && root.Task.Mode == wire.ModePlan {
		plan, err := s.Store.Plan(c, root)
		if err != nil {
			return threadPage{}, err
		}
		result.Steps = viewSteps(plan)
		result.Series = s.viewSeries(root.ID, plan)
	}

	page := encodeResult(result)
	page.empty = !firstPage && len(shown) == 0 && revision == q.Revision
	planText, err := s.planTextOf(c, root)
	page.headers = protocol.Headers{Root: headerLines(root.Text), Plan: headerLines(planText)}
	return page, err
}

// headerLines leaves out the body, which a cached page has no reason to keep twice.
func headerLines(text wire.Text) wire.Text {
	text.Body = ""
	return text
}

// planOf returns the plan that a root is a step of, or else the root itself.
func planOf(root *wire.Post) wire.ID {
	if root.Task == nil {
		return root.ID
	}
	return cmp.Or(root.Task.Plan, root.ID)
}
