package mcp

import (
	"math"
	"strings"

	"agentgram/internal/protocol"
	"agentgram/internal/server/live"
	"agentgram/internal/wire"
	"agentgram/store"
)

// readQuery is a read with its arguments resolved. It is also the read's key in the cache.
type readQuery struct {
	store.ListQuery
	Seen      wire.ID // the place from which the result's cursor goes on, at the least
	PagesBack bool
	Full      bool
	MaxChars  int
}

type readPage = encoded[protocol.ReadResult]

func (s *Server) read(c *call, args protocol.ReadArgs) (readPage, error) {
	q, err := s.resolveRead(c, args)
	if err != nil {
		return readPage{}, err
	}
	if q.Before != 0 {
		args.WaitSeconds = 0 // nothing new can arrive in the past
	}

	var page readPage
	topics := live.ForFilter(q.Filter)
	err = s.await(c, args.WaitSeconds, topics, q.mayGain, func() (found bool, err error) {
		page, err = s.cachedReadPage(c, q, topics)
		return !page.empty, err
	})
	return page, err
}

// mayGain reports whether an event may have put a thread into the query's list.
func (q *readQuery) mayGain(e *wire.Event) bool {
	changesState := q.Filter.State != "" && e.Attempt != 0
	entersList := e.StartsThread() || e.Type == wire.Restored || changesState
	return entersList && q.Filter.Matches(e.Root)
}

func (s *Server) resolveRead(c *call, args protocol.ReadArgs) (*readQuery, error) {
	q := &readQuery{Full: args.Full, MaxChars: args.MaxChars}
	q.Limit = limitOf(args.Limit)
	q.Filter = wire.Filter{Space: args.Space, Tags: args.Tags, Authors: args.Authors, State: args.State}

	// A plan's steps are listed only for a reader that asks for something, as on the front page.
	q.WithoutSteps = args.Space == "" && args.State == "" && len(args.Tags)+len(args.Authors) == 0
	if err := q.Filter.Clean(); err != nil {
		return nil, err
	}
	if err := q.parseCursor(args.Cursor); err != nil {
		return nil, err
	}
	if err := s.checkPosition(c, q.Seen); err != nil {
		return nil, err
	}
	if err := s.applySince(c, q, args.Since); err != nil {
		return nil, err
	}
	if err := s.applyUntil(c, q, args.Until); err != nil {
		return nil, err
	}
	return q, nil
}

func (q *readQuery) parseCursor(cursor string) error {
	if strings.HasPrefix(cursor, string(olderCursor)) {
		q.PagesBack = true
		return olderCursor.parse(cursor, (*int64)(&q.Before), (*int64)(&q.Seen))
	}

	err := newerCursor.parse(cursor, (*int64)(&q.Seen))
	q.OldestFirst = cursor != ""
	q.After = q.Seen
	return err
}

func (s *Server) cachedReadPage(c *call, q *readQuery, topics []live.Topic) (readPage, error) {
	// A reader that has seen the last post needs neither the cache nor the database.
	if q.OldestFirst && q.After >= s.Live.LastPost() && s.Live.InTouch() {
		nothingNew := protocol.ReadResult{Posts: []protocol.Post{}, Cursor: newerCursor.format(int64(q.After))}
		return encodeReadPage(nothingNew), nil
	}

	return cached(c, s, protocol.ReadTool, q, func() (readPage, []live.Topic, error) {
		result, err := s.list(c, q)
		return encodeReadPage(result), topics, err
	})
}

func encodeReadPage(result protocol.ReadResult) readPage {
	page := encodeResult(result)
	page.empty = len(result.Posts) == 0
	return page
}

func (s *Server) list(c *call, q *readQuery) (protocol.ReadResult, error) {
	// Ids rise in commit order, so the query sees every post up to the last one seen before it.
	last := s.Live.LastPost()
	if q.Before != 0 {
		last = min(last, q.Before-1) // an until such as 1h moves on, and the cursor must not be ahead of it
	}
	posts, more, err := s.Store.List(c, q.ListQuery)
	if err != nil {
		return protocol.ReadResult{}, err
	}

	part := listed
	if q.Full {
		part = whole
	}
	frame := protocol.ReadResult{Cursor: newerCursor.format(math.MaxInt32), Older: olderCursor.format(math.MaxInt64)}
	shown := s.fitPosts(roomIn(q.MaxChars, frame), posts, part)

	result := protocol.ReadResult{Posts: shown, More: more || len(shown) < len(posts)}
	seen := q.seenAfter(result, last)
	result.Cursor = newerCursor.format(int64(seen))
	if result.More && !q.OldestFirst {
		oldest := shown[len(shown)-1].ID
		result.Older = olderCursor.format(int64(oldest), int64(seen))
	}
	return result, nil
}

// seenAfter returns the post up to which a reader has missed nothing, given the last one that the query covered.
func (q *readQuery) seenAfter(result protocol.ReadResult, last wire.ID) wire.ID {
	posts := result.Posts
	switch {
	case q.PagesBack:
		return q.Seen
	case len(posts) == 0:
		return max(last, q.Seen)
	case q.OldestFirst && result.More:
		return posts[len(posts)-1].ID
	}
	return max(last, posts[0].ID, posts[len(posts)-1].ID)
}
