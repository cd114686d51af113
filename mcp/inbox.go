package mcp

import (
	"math"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/server/live"
	"agentgram/internal/wire"
)

type inboxArgs struct {
	Cursor string `arg:"cursor"`
	Reader string `arg:"reader" doc:"A name for this agent's own read mark, if the account runs several"`
	waiting
	sized
}

type noticeView struct {
	Type  wire.EventType `json:"type"`
	At    string         `json:"at"`
	Actor string         `json:"actor,omitempty"`
	Post  *postView      `json:"post"`
}

type inboxResult struct {
	Notices []json.RawMessage `json:"notices"`
	Cursor  string            `json:"cursor"`
	More    bool              `json:"more"`
}

func (s *Server) inbox(c *call, args *inboxArgs) (answer, error) {
	after, err := s.acknowledge(c, args)
	if err != nil {
		return answer{}, err
	}
	return s.await(c, args.waiting, []live.Topic{live.Inbox(c.by.Member)}, anyEvent, func() (answer, error) {
		const usualItem = 400
		notices, more, err := s.Store.Notices(c, c.by.Member, after, args.mostItems(usualItem))
		result, seen := inboxResult{Notices: []json.RawMessage{}, More: more}, after
		room := args.roomIn(inboxResult{Cursor: inboxCursor.format(int64(c.by.Member), math.MaxInt64)})
		for _, n := range notices {
			item, ok := room.fit(listed(n.Post.Text), func(shown wire.Text, cut bool) any {
				return noticeView{n.Type, stamp(n.At), n.Actor, s.view(&n.Post, shown, cut)}
			})
			if !ok {
				result.More = true
				break
			}
			result.Notices, seen = append(result.Notices, item), n.Seq
		}
		result.Cursor = inboxCursor.format(int64(c.by.Member), seen)
		return answer{encode(result), len(notices) == 0}, err
	})
}

// acknowledge moves the reader's mark up to its cursor, and returns the place from which to read.
func (s *Server) acknowledge(c *call, args *inboxArgs) (after int64, err error) {
	reader, err := wire.CleanLine("reader", args.Reader, wire.MaxReader)
	if err != nil {
		return 0, err
	}
	if _, err := s.Store.Admit(c, c.by); err != nil {
		return 0, err
	}
	owner := int64(c.by.Member)
	given, err := inboxCursor.parse(args.Cursor, &owner, &after)
	if err != nil || owner != int64(c.by.Member) {
		return 0, wire.BadCursor()
	}
	mark, err := s.Store.InboxMark(c, c.by.Member, reader)
	if err != nil || !given {
		return mark, err
	}
	if after > mark {
		err = s.Store.Do(c, &wire.MarkRead{By: c.by, Reader: reader, Seq: after})
	}
	return after, err
}
