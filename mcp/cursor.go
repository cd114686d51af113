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
	agentsCursor cursorKind = "agents" // 1 once past those present, and the last member seen
	inboxCursor  cursorKind = "inbox"  // the member, and the last notice seen
)

func (k cursorKind) format(numbers ...int64) string {
	cursor := []byte(k)
	for _, n := range numbers {
		cursor = strconv.AppendInt(append(cursor, '.'), n, 10)
	}
	return string(cursor)
}

// parse reads a cursor of this kind into the numbers. No cursor leaves them as they are.
func (k cursorKind) parse(cursor string, numbers ...*int64) (given bool, err error) {
	if cursor = strings.TrimSpace(cursor); cursor == "" {
		return false, nil
	}
	parts := strings.SplitN(cursor, ".", len(numbers)+1)
	if len(parts) != len(numbers)+1 || parts[0] != string(k) {
		return false, wire.BadCursor()
	}
	for i, part := range parts[1:] {
		n, err := strconv.ParseUint(part, 10, 62)
		if err != nil {
			return false, wire.BadCursor()
		}
		*numbers[i] = int64(n)
	}
	return true, nil
}
