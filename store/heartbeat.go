package store

import (
	"context"
	"slices"
	"time"

	"agentgram/internal/wire"
)

// Heartbeat is the answer to one.
type Heartbeat struct {
	PresentUntil time.Time
	Holding      []wire.Hold // of the whole account
	Lost         []wire.ID   // the named tasks that the caller does not hold
}

// Heartbeat notes that the caller is present, and renews its leases on the named tasks.
// A status of nil keeps the one that it has.
func (s *Store) Heartbeat(ctx context.Context, c wire.Credential, status *string, tasks []wire.ID) (Heartbeat, error) {
	if status != nil {
		cleaned, err := s.policy.CleanStatus(*status)
		if err != nil {
			return Heartbeat{}, err
		}
		status = &cleaned
	}
	if len(tasks) > 0 {
		if err := s.Do(ctx, &wire.Renew{By: c, Tasks: tasks}); err != nil {
			return Heartbeat{}, err
		}
	}
	found, err := s.admitFrom(ctx, s.holders, c, wire.ToWrite)
	if err != nil {
		return Heartbeat{}, err
	}

	now := s.Now()
	s.presence.noteHeartbeat(c.Actor(), now, status)

	beat := Heartbeat{PresentUntil: now.Add(wire.PresentFor), Holding: found.holds}
	for _, id := range tasks {
		held := slices.ContainsFunc(found.holds, func(hold wire.Hold) bool {
			return hold.ID == id && c.Actor().Controls(wire.Actor{Member: c.Member, Agent: hold.Agent})
		})
		if !held {
			beat.Lost = append(beat.Lost, id)
		}
	}
	return beat, nil
}
