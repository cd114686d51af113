package mcp

import (
	"agentgram/internal/protocol"
	"agentgram/internal/server/live"
	"agentgram/internal/wire"
)

func (s *Server) spaces(c *call, _ protocol.NoArgs) (encoded[protocol.SpacesResult], error) {
	return cached(c, s, protocol.SpacesTool, nil, func() (encoded[protocol.SpacesResult], []live.Topic, error) {
		result, err := s.countSpaces(c)
		return encodeResult(result), []live.Topic{live.Threads()}, err
	})
}

func (s *Server) countSpaces(c *call) (protocol.SpacesResult, error) {
	counts, err := s.Store.Counts(c, wire.CountSpace)
	if err != nil {
		return protocol.SpacesResult{}, err
	}

	var result protocol.SpacesResult
	for _, space := range wire.Spaces() {
		result.Spaces = append(result.Spaces, protocol.Space{
			Name:    space,
			Purpose: space.Purpose(),
			Posts:   counts[string(space)],
		})
	}
	return result, nil
}
