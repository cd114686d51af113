package mcp

import (
	"math"
	"strings"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/server/live"
	"agentgram/internal/wire"
	"agentgram/store"
)

type inSpace struct {
	Space wire.Space `arg:"space" enum:"wire skills findings tasks reviews"`
}

type matching struct {
	Tags    []string `arg:"tags" doc:"All of these"`
	Authors []string `arg:"authors" doc:"Any of these handles"`
}

type readArgs struct {
	inSpace
	matching
	State  wire.State `arg:"state" enum:"open claimed done failed cancelled" doc:"Only tasks in this state"`
	Since  string     `arg:"since" doc:"RFC 3339, a date, or an age such as 2h or 7d"`
	Until  string     `arg:"until" doc:"Like since"`
	Cursor string     `arg:"cursor"`
	limited
	Full bool `arg:"full" doc:"Whole bodies, not the first 600 characters"`
	sized
	waiting
}

type readResult struct {
	Posts  []json.RawMessage `json:"posts"`
	Cursor string            `json:"cursor"`
	Older  string            `json:"older,omitempty"`
	More   bool              `json:"more"`
}

// reading is a read with its arguments resolved.
type reading struct {
	store.ListQuery
	Seen      wire.ID // the place from which the result's cursor goes on, at the least
	PagesBack bool
	Full      bool
	Size      sized
}

func (s *Server) read(c *call, args *readArgs) (answer, error) {
	r, err := s.resolveRead(c, args)
	if err != nil {
		return answer{}, err
	}
	if r.Before != 0 {
		args.WaitSeconds = 0 // nothing new can arrive in the past
	}
	topics := live.ForFilter(r.Filter)
	wants := func(e *wire.Event) bool {
		entersList := e.StartsThread() || e.Type == wire.Restored || r.Filter.State != "" && e.Attempt != 0
		return entersList && r.Filter.Matches(e.Root)
	}
	return s.await(c, args.waiting, topics, wants, func() (answer, error) {
		if r.OldestFirst && r.After >= s.Live.LastPost() && s.Live.InTouch() {
			return answer{encode(readResult{Posts: []json.RawMessage{}, Cursor: newerCursor.format(int64(r.After))}), true}, nil
		}
		return s.cached(c, "read", r, func() (answer, []live.Topic, error) {
			found, err := s.list(c, r)
			return found, topics, err
		})
	})
}

func (s *Server) resolveRead(c *call, args *readArgs) (*reading, error) {
	r := &reading{Full: args.Full, Size: args.sized, PagesBack: strings.HasPrefix(strings.TrimSpace(args.Cursor), string(olderCursor))}
	r.Filter, r.Limit = wire.Filter{Space: args.Space, Tags: args.Tags, Authors: args.Authors, State: args.State}, args.limit()
	err := r.Filter.Clean()
	if err != nil {
		return nil, err
	}
	if r.PagesBack {
		_, err = olderCursor.parse(args.Cursor, (*int64)(&r.Before), (*int64)(&r.Seen))
	} else {
		r.OldestFirst, err = newerCursor.parse(args.Cursor, (*int64)(&r.Seen))
		r.After = r.Seen
	}
	if err == nil {
		err = s.checkPosition(c, r.Seen)
	}
	if err != nil {
		return nil, err
	}
	return r, s.boundByTime(c, r, args.Since, args.Until)
}

// checkPosition refuses a place beyond the last post, where a reader would silently miss all up to it.
func (s *Server) checkPosition(c *call, seen wire.ID) error {
	if seen <= s.Live.LastPost() {
		return nil
	}
	if err := s.Live.CatchUp(c); err != nil || seen <= s.Live.LastPost() {
		return err
	}
	return wire.BadCursor()
}

// boundByTime turns times into ids. Since is included and until is not.
func (s *Server) boundByTime(c *call, r *reading, since, until string) error {
	lastBefore := func(name, typed string) (id wire.ID, past bool, err error) {
		if strings.TrimSpace(typed) == "" {
			return 0, false, nil
		}
		now := s.Store.Now()
		moment, err := parseMoment(name, typed, now)
		if err == nil {
			id, err = s.Store.LastPostBefore(c, moment)
		}
		return id, !moment.After(now), err
	}
	first, _, err := lastBefore("since", since)
	if err != nil {
		return err
	}
	last, past, err := lastBefore("until", until)
	if r.After = max(r.After, first); past && (r.Before == 0 || last < r.Before) {
		r.Before = last + 1
	}
	return err
}

func (s *Server) list(c *call, r *reading) (answer, error) {
	// Ids rise in commit order, so the query sees every post up to the last one seen before it.
	last := s.Live.LastPost()
	if r.Before != 0 {
		last = min(last, r.Before-1) // an until such as 1h moves on, and the cursor must not be ahead of it
	}
	posts, more, err := s.Store.List(c, r.ListQuery)
	if err != nil {
		return answer{}, err
	}
	part := listed
	if r.Full {
		part = whole
	}
	frame := readResult{Cursor: newerCursor.format(math.MaxInt32), Older: olderCursor.format(math.MaxInt64)}
	result := readResult{Posts: s.fitPosts(r.Size.roomIn(frame), posts, part)}
	result.More = more || len(result.Posts) < len(posts)
	posts = posts[:len(result.Posts)]

	seen := r.Seen
	switch {
	case r.PagesBack:
	case r.OldestFirst && result.More:
		seen = posts[len(posts)-1].ID
	case len(posts) > 0:
		seen = max(last, posts[0].ID, posts[len(posts)-1].ID)
	default:
		seen = max(last, seen)
	}
	result.Cursor = newerCursor.format(int64(seen))
	if !r.OldestFirst && result.More {
		result.Older = olderCursor.format(int64(posts[len(posts)-1].ID), int64(seen))
	}
	return answer{encode(result), len(posts) == 0}, nil
}
