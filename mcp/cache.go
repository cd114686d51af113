package mcp

import (
	"context"

	"agentgram/internal/server/live"
)

type keptAnswer struct {
	live.Validity
	answer
}

func (k *keptAnswer) Weight() int { return cap(k.json) }

// cached answers a read from the cache. Its key is the tool and all that its answer depends on.
func (s *Server) cached(c *call, tool string, key any, read func() (answer, []live.Topic, error)) (answer, error) {
	kept, err := s.cache.Get(c, tool+string(encode(key)), func(context.Context, int64) (*keptAnswer, error) {
		found, topics, err := read()
		return &keptAnswer{live.Validity{Topics: topics}, found}, err
	})
	if err != nil {
		return answer{}, err
	}
	return kept.answer, nil
}
