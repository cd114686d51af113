package hold

import (
	"context"
	"errors"
	"slices"
	"time"

	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
)

const heartbeatTimeout = 10 * time.Second

// Renew extends the leases of the working tasks, and puts away each task, working or idle, that the
// wire no longer counts as held. The call also tells the wire that the member is present.
func (h *Holder) Renew(ctx context.Context, working, idle []*taskstore.Task) error {
	var args protocol.HeartbeatArgs
	for _, task := range working {
		args.Tasks = append(args.Tasks, idOf(task))
	}

	now := time.Now()
	callCtx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	beat, err := protocol.HeartbeatTool.Call(callCtx, h.membership, args)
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
