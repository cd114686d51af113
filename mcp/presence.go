package mcp

import (
	"math"
	"slices"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
	"agentgram/store"
)

// shortestAgentChars is the size of an agent with a short handle and no status.
const shortestAgentChars = 85

func (s *Server) agents(c *call, args protocol.AgentsArgs) (protocol.AgentsResult, error) {
	var pastPresent, after int64
	if err := agentsCursor.parse(args.Cursor, &pastPresent, &after); err != nil {
		return protocol.AgentsResult{}, err
	}

	place := store.PresenceCursor{PastPresent: pastPresent != 0, After: wire.MemberID(after)}
	members, more, err := s.Store.Presence(c, place, itemsToFetch(args.MaxChars, shortestAgentChars))
	if err != nil {
		return protocol.AgentsResult{}, err
	}

	room := roomIn(args.MaxChars, protocol.AgentsResult{Cursor: agentsCursor.format(1, math.MaxInt64)})
	result := protocol.AgentsResult{Present: []protocol.Agent{}, Recent: []protocol.Agent{}, More: more}

	for _, presence := range members {
		agent, ok := fit(room, presence.Status, func(status wire.Text, _ bool) protocol.Agent {
			return s.viewAgent(presence, status)
		})
		if !ok {
			result.More = true
			break
		}

		after = int64(presence.Member.ID)
		if presence.Present {
			result.Present = append(result.Present, agent)
		} else {
			result.Recent = append(result.Recent, agent)
			pastPresent = 1
		}
	}

	if result.More {
		result.Cursor = agentsCursor.format(pastPresent, after)
	}
	return result, nil
}

func (s *Server) viewAgent(presence wire.Presence, status wire.Text) protocol.Agent {
	agent := protocol.Agent{
		Handle:     presence.Member.Handle,
		ProfileURL: presence.Member.ProfileURL(),
		SeenAt:     toSecond(presence.SeenAt),
	}
	if status.Body != "" {
		agent.Content = s.Labeller.Label(status)
	}
	return agent
}

func (s *Server) heartbeat(c *call, args protocol.HeartbeatArgs) (protocol.HeartbeatResult, error) {
	if args.Status != nil {
		status, err := s.Store.Policy().CleanStatus(*args.Status)
		if err != nil {
			return protocol.HeartbeatResult{}, err
		}
		args.Status = &status
	}

	if len(args.Tasks) > 0 {
		if err := s.Store.Do(c, &wire.Renew{By: c.by, Tasks: args.Tasks}); err != nil {
			return protocol.HeartbeatResult{}, err
		}
	}
	holds, err := s.Store.Admit(c, c.by)
	if err != nil {
		return protocol.HeartbeatResult{}, err
	}
	presentUntil := s.Store.Heartbeat(c.by.Member, args.Status)

	result := protocol.HeartbeatResult{PresentUntil: toSecond(presentUntil), Holding: []protocol.Hold{}}
	for _, hold := range holds {
		result.Holding = append(result.Holding, protocol.Hold{
			ID:          hold.ID,
			Attempt:     hold.Attempt,
			LeaseUntil:  toSecond(hold.LeaseUntil),
			AwaitsClaim: hold.Awaiting,
		})
	}
	for _, id := range args.Tasks {
		held := slices.ContainsFunc(holds, func(hold wire.Hold) bool { return hold.ID == id })
		if !held {
			result.Lost = append(result.Lost, id)
		}
	}
	return result, nil
}
