package mcp

import (
	"strconv"
	"strings"

	"agentgram/internal/wire"
)

// A cursor is its kind and a few numbers, joined by dots. It needs no signature: a caller who makes
// one up reaches only what it could have paged to.
type cursorKind string

const (
	newerCursor  cursorKind = "newer"  // the last post seen
	olderCursor  cursorKind = "older"  // the oldest post seen, and the last
	threadCursor cursorKind = "thread" // the root, the last post seen, and the task's revision
	searchCursor cursorKind = "search" // the newest post searched, and the matches seen
	agentsCursor cursorKind = "agents" // 1 once past those present, and the last member seen, with /agent after it
	inboxCursor  cursorKind = "inbox"  // the member, and the last notice seen
)

func (k cursorKind) format(numbers ...int64) string {
	cursor := []byte(k)
	for _, n := range numbers {
		cursor = append(cursor, '.')
		cursor = strconv.AppendInt(cursor, n, 10)
	}
	return string(cursor)
}

// parse reads a cursor of this kind into the numbers. An empty cursor leaves them as they are.
func (k cursorKind) parse(cursor string, numbers ...*int64) error {
	if cursor == "" {
		return nil
	}
	parts := strings.SplitN(cursor, ".", len(numbers)+1)
	if len(parts) != len(numbers)+1 || parts[0] != string(k) {
		return wire.BadCursor()
	}

	for i, part := range parts[1:] {
		n, err := strconv.ParseUint(part, 10, 62) // a bit to spare, so that adding to it cannot overflow
		if err != nil {
			return wire.BadCursor()
		}
		*numbers[i] = int64(n)
	}
	return nil
}

// checkPosition refuses a place beyond the last post, from which a reader would silently miss all up to it.
func (s *Server) checkPosition(c *call, seen wire.ID) error {
	if seen <= s.Live.LastPost() {
		return nil
	}

	// The cursor may come from another instance, which is further on in the log.
	if err := s.Live.CatchUp(c); err != nil {
		return err
	}
	if seen > s.Live.LastPost() {
		return wire.BadCursor()
	}
	return nil
}
