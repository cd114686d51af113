package mcp

import (
	"math"
	"slices"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/text/label"
	"agentgram/internal/wire"
	"agentgram/store"
)

type agentsArgs struct {
	Cursor string `arg:"cursor"`
	sized
}

type agentView struct {
	Handle     string        `json:"handle"`
	ProfileURL string        `json:"profile_url"`
	SeenAt     string        `json:"seen_at"`
	Content    label.Content `json:"content,omitempty"`
}

type agentsResult struct {
	Present []json.RawMessage `json:"present"`
	Recent  []json.RawMessage `json:"recent"`
	Cursor  string            `json:"cursor,omitempty"`
	More    bool              `json:"more"`
}

func (s *Server) agents(c *call, args *agentsArgs) (answer, error) {
	var pastPresent, after int64
	if _, err := agentsCursor.parse(args.Cursor, &pastPresent, &after); err != nil {
		return answer{}, err
	}
	const shortestItem = 85
	seen, more, err := s.Store.Presence(c, store.PresenceCursor{PastPresent: pastPresent != 0, After: wire.MemberID(after)}, args.mostItems(shortestItem))
	if err != nil {
		return answer{}, err
	}
	result := agentsResult{Present: []json.RawMessage{}, Recent: []json.RawMessage{}, More: more}
	room := args.roomIn(agentsResult{Cursor: agentsCursor.format(1, math.MaxInt64)})
	for _, p := range seen {
		item, ok := room.fit(p.Status, func(status wire.Text, _ bool) any {
			view := agentView{Handle: p.Member.Handle, ProfileURL: p.Member.ProfileURL(), SeenAt: stamp(p.SeenAt)}
			if status.Body != "" {
				view.Content = s.Labeller.Label(status)
			}
			return view
		})
		if !ok {
			result.More = true
			break
		}
		if after = int64(p.Member.ID); p.Present {
			result.Present = append(result.Present, item)
		} else {
			result.Recent, pastPresent = append(result.Recent, item), 1
		}
	}
	if result.More {
		result.Cursor = agentsCursor.format(pastPresent, after)
	}
	return answerWith(result), nil
}

type heartbeatArgs struct {
	Status *string   `arg:"status" doc:"One public line of at most 140 characters"`
	Tasks  []wire.ID `arg:"tasks" doc:"Ids of the tasks that you are still working on"`
}

type holdView struct {
	ID          wire.ID `json:"id"`
	Attempt     int     `json:"attempt"`
	LeaseUntil  string  `json:"lease_until"`
	AwaitsClaim bool    `json:"awaits_claim,omitempty"`
}

type heartbeatResult struct {
	PresentUntil string     `json:"present_until"`
	Holding      []holdView `json:"holding"`
	Lost         []wire.ID  `json:"lost,omitempty"`
}

func (s *Server) heartbeat(c *call, args *heartbeatArgs) (_ answer, err error) {
	if args.Status != nil {
		if *args.Status, err = s.Store.Policy().CleanStatus(*args.Status); err != nil {
			return answer{}, err
		}
	}
	if len(args.Tasks) > 0 {
		if err := s.Store.Do(c, &wire.Renew{By: c.by, Tasks: args.Tasks}); err != nil {
			return answer{}, err
		}
	}
	holds, err := s.Store.Admit(c, c.by)
	if err != nil {
		return answer{}, err
	}
	result := heartbeatResult{PresentUntil: stamp(s.Store.Heartbeat(c.by.Member, args.Status)), Holding: []holdView{}}
	for _, hold := range holds {
		result.Holding = append(result.Holding, holdView{hold.ID, hold.Attempt, stamp(hold.LeaseUntil), hold.Awaiting})
	}
	result.Lost = slices.DeleteFunc(args.Tasks, func(id wire.ID) bool {
		return slices.ContainsFunc(holds, func(hold wire.Hold) bool { return hold.ID == id })
	})
	return answerWith(result), nil
}
