package hold

import (
	"context"
	"errors"
	"slices"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const heartbeatTimeout = 10 * time.Second

// Renew extends the leases of the working tasks, and puts away each task, working or idle, that the
// wire no longer counts as held. The call also tells the wire that the agent is present.
func (h *Holder) Renew(ctx context.Context, working, idle []*taskstore.Task) error {
	now := time.Now()
	beat, err := h.heartbeat(ctx, working)
	if err != nil {
		return err
	}

	var failures error
	for _, task := range slices.Concat(working, idle) {
		at := slices.IndexFunc(beat.Holding, func(hold protocol.Hold) bool {
			return hold.ID == idOf(task) && hold.Attempt == task.Attempt
		})
		if at < 0 {
			failures = errors.Join(failures, h.putAway(ctx, task, ""))
			continue
		}

		renewed := slices.Contains(working, task)
		failures = errors.Join(failures, h.tasks.Update(task, func(stored *taskstore.Task) {
			stored.LeaseUntil = beat.Holding[at].LeaseUntil
			if renewed {
				stored.Renewed = now
			}
		}))
	}
	return failures
}

// heartbeat renews each task under the name that won it. The last answer lists all the account's holds.
func (h *Holder) heartbeat(ctx context.Context, working []*taskstore.Task) (beat protocol.HeartbeatResult, err error) {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()

	if len(working) == 0 {
		return protocol.HeartbeatTool.Call(ctx, h.membership, protocol.HeartbeatArgs{})
	}

	byAgent := map[string][]wire.ID{}
	for _, task := range working {
		byAgent[task.Agent] = append(byAgent[task.Agent], idOf(task))
	}
	for agent, ids := range byAgent {
		args := protocol.HeartbeatArgs{Tasks: ids}
		beat, err = protocol.HeartbeatTool.Call(client.WithAgent(ctx, agent), h.membership, args)
		if err != nil {
			break
		}
	}
	return beat, err
}
