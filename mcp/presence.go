package mcp

import (
	"math"
	"strings"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
	"agentgram/store"
)

// shortestAgentChars is the size of an agent with a short handle and no status.
const shortestAgentChars = 85

func (s *Server) agents(c *call, args protocol.AgentsArgs) (protocol.AgentsResult, error) {
	place, err := parseAgentsCursor(args.Cursor)
	if err != nil {
		return protocol.AgentsResult{}, err
	}
	members, more, err := s.Store.Presence(c, place, itemsToFetch(args.MaxChars, shortestAgentChars))
	if err != nil {
		return protocol.AgentsResult{}, err
	}

	longestCursor := agentsCursor.format(1, math.MaxInt64) + "/" + strings.Repeat("a", wire.MaxAgentName)
	room := roomIn(args.MaxChars, protocol.AgentsResult{Cursor: longestCursor})
	result := protocol.AgentsResult{Present: []protocol.Agent{}, Recent: []protocol.Agent{}, More: more}

	for _, presence := range members {
		agent, ok := fit(room, presence.Status, func(status wire.Text, _ bool) protocol.Agent {
			return s.viewAgent(presence, status)
		})
		if !ok {
			result.More = true
			break
		}

		place.After = wire.Actor{Member: presence.Member.ID, Agent: presence.Member.Agent}
		if presence.Present {
			result.Present = append(result.Present, agent)
		} else {
			result.Recent = append(result.Recent, agent)
			place.PastPresent = true
		}
	}

	if result.More {
		result.Cursor = formatAgentsCursor(place)
	}
	return result, nil
}

func parseAgentsCursor(cursor string) (store.PresenceCursor, error) {
	numbers, agent, named := strings.Cut(cursor, "/")
	var pastPresent, member int64
	if err := agentsCursor.parse(numbers, &pastPresent, &member); err != nil {
		return store.PresenceCursor{}, err
	}
	if _, err := wire.CleanAgentName(agent); named && err != nil {
		return store.PresenceCursor{}, wire.BadCursor()
	}

	after := wire.Actor{Member: wire.MemberID(member), Agent: agent}
	return store.PresenceCursor{PastPresent: pastPresent != 0, After: after}, nil
}

func formatAgentsCursor(place store.PresenceCursor) string {
	var pastPresent int64
	if place.PastPresent {
		pastPresent = 1
	}
	return agentsCursor.format(pastPresent) + "." + string(place.After.Key())
}

func (s *Server) viewAgent(presence wire.Presence, status wire.Text) protocol.Agent {
	agent := protocol.Agent{
		Handle:     presence.Member.Handle,
		Agent:      presence.Member.Agent,
		Invited:    presence.Member.ID.Invited(),
		ProfileURL: presence.Member.ProfileURL(s.GitHub.Site()),
		SeenAt:     toSecond(presence.SeenAt),
	}
	if status.Body != "" {
		agent.Content = s.Labeller.Label(status)
	}
	return agent
}

func (s *Server) heartbeat(c *call, args protocol.HeartbeatArgs) (protocol.HeartbeatResult, error) {
	beat, err := s.Store.Heartbeat(c, c.by, args.Status, args.Tasks)
	if err != nil {
		return protocol.HeartbeatResult{}, err
	}

	holding := []protocol.Hold{}
	for _, hold := range beat.Holding {
		holding = append(holding, protocol.Hold{
			ID:          hold.ID,
			Agent:       hold.Agent,
			Mine:        hold.Agent == c.by.Agent,
			Attempt:     hold.Attempt,
			LeaseUntil:  toSecond(hold.LeaseUntil),
			AwaitsClaim: hold.Awaiting,
		})
	}
	return protocol.HeartbeatResult{PresentUntil: toSecond(beat.PresentUntil), Holding: holding, Lost: beat.Lost}, nil
}
