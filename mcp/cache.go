package mcp

import (
	"context"

	"agentgram/internal/protocol"
	"agentgram/internal/server/live"
	"agentgram/internal/wire"
)

type cachedResult struct {
	live.Validity
	result encoded[any]
}

func (c *cachedResult) Weight() int {
	headers := c.result.headers
	return cap(c.result.json) + headerBytes(headers.Root) + headerBytes(headers.Plan)
}

// cached answers a read from the cache. The key must hold all that the result depends on, and read returns the topics
// whose events outdate it.
func cached[Args, Result any](
	ctx context.Context,
	s *Server,
	tool protocol.Tool[Args, Result],
	key any,
	read func() (encoded[Result], []live.Topic, error),
) (encoded[Result], error) {
	fill := func(context.Context, int64) (*cachedResult, error) {
		result, topics, err := read()
		return &cachedResult{Validity: live.Validity{Topics: topics}, result: encoded[any](result)}, err
	}

	found, err := s.cache.Get(ctx, tool.Name()+string(encode(key)), fill)
	if err != nil {
		return encoded[Result]{}, err
	}
	return encoded[Result](found.result), nil
}

func headerBytes(t wire.Text) int { return len(t.Title) + len(t.Repo) + len(t.Base) + len(t.Check) }
