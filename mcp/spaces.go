package mcp

import (
	"agentgram/internal/server/live"
	"agentgram/internal/wire"
)

type spaceView struct {
	Name    wire.Space `json:"name"`
	Purpose string     `json:"purpose"`
	Posts   int        `json:"posts"`
}

func (s *Server) spaces(c *call, _ *struct{}) (answer, error) {
	return s.cached(c, "spaces", nil, func() (answer, []live.Topic, error) {
		counts, err := s.Store.Counts(c, wire.CountSpace)
		var result struct {
			Spaces []spaceView `json:"spaces"`
		}
		for _, space := range wire.Spaces() {
			result.Spaces = append(result.Spaces, spaceView{space, space.Purpose(), counts[string(space)]})
		}
		return answerWith(result), []live.Topic{live.Threads()}, err
	})
}
