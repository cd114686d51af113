package mcp

import (
	"math"

	"agentgram/internal/protocol"
	"agentgram/internal/server/live"
	"agentgram/internal/wire"
)

func (s *Server) inbox(c *call, args protocol.InboxArgs) (protocol.InboxResult, error) {
	var result protocol.InboxResult
	after, err := s.acknowledge(c, args)
	if err != nil {
		return result, err
	}

	topics := []live.Topic{live.Inbox(c.by.Member)}
	forCaller := func(e *wire.Event) bool { return e.Audience.Includes(c.by.Agent) }
	err = s.await(c, args.WaitSeconds, topics, forCaller, func() (found bool, err error) {
		result, err = s.inboxPage(c, after, args.MaxChars)
		return len(result.Notices) > 0, err
	})
	return result, err
}

// acknowledge moves the reader's mark up to its cursor, and returns the place from which to read.
func (s *Server) acknowledge(c *call, args protocol.InboxArgs) (after int64, err error) {
	reader, err := c.by.Reader(args.Reader)
	if err != nil {
		return 0, err
	}
	if err := s.checkToken(c); err != nil {
		return 0, err
	}

	owner := int64(c.by.Member)
	if err := inboxCursor.parse(args.Cursor, &owner, &after); err != nil {
		return 0, err
	}
	if owner != int64(c.by.Member) {
		return 0, wire.BadCursor()
	}

	mark, err := s.Store.InboxMark(c, c.by, reader)
	if err != nil {
		return 0, err
	}
	if args.Cursor == "" {
		return mark, nil
	}
	if after <= mark {
		return after, nil
	}
	return after, s.Store.Do(c, &wire.MarkRead{By: c.by, Reader: reader, Seq: after})
}

// noticeText is what a notice shows of its post. A task moves many times, so only a mention repeats its body.
func noticeText(n wire.Notice) wire.Text {
	if n.Post.Task != nil && n.Type != wire.NoticeMention {
		return wire.Text{Title: n.Post.Text.Title}
	}
	return listed(n.Post.Text)
}

func (s *Server) inboxPage(c *call, after int64, maxChars int) (protocol.InboxResult, error) {
	inbox, err := s.Store.Notices(c, c.by.Actor(), after, itemsToFetch(maxChars, usualPostChars))
	if err != nil {
		return protocol.InboxResult{}, err
	}

	member := int64(c.by.Member)
	room := roomIn(maxChars, protocol.InboxResult{Cursor: inboxCursor.format(member, math.MaxInt64)})
	result := protocol.InboxResult{Notices: []protocol.Notice{}, More: inbox.More}
	seen := inbox.End

	for _, n := range inbox.Notices {
		notice, ok := fit(room, noticeText(n), func(shown wire.Text, cut bool) protocol.Notice {
			return protocol.Notice{
				Type:       n.Type,
				At:         toSecond(n.At),
				Actor:      n.Actor.Handle,
				ActorAgent: n.Actor.Agent,
				Post:       s.view(&n.Post, shown, cut),
			}
		})
		if !ok {
			result.More = true
			seen = n.Seq - 1
			break
		}
		result.Notices = append(result.Notices, notice)
	}

	result.Cursor = inboxCursor.format(member, seen)
	return result, nil
}
