package work

import (
	"context"
	"slices"
	"time"

	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// beatEvery is a quarter of the shortest lease, and about how long an agent works on after its task was cancelled.
const beatEvery = 15 * time.Second

// keepLease renews the hold until ctx ends, and stops the job if the hold is gone. While the wire is away the
// agent works on, since a late report still counts if nobody has claimed the task since.
func (j *Job) keepLease(ctx context.Context) {
	w := j.worker
	lease := time.Duration(j.Post.Task.LeaseMinutes) * time.Minute
	status := statusFor(j.Post.ID)
	record := *j.Task // the store changes what it is given, and the agent's side reads the original

	var renewed time.Time
	for {
		// Each renewal is a write on the wire, so most beats only ask. Leases run on while a machine sleeps.
		now := wallTime(w.Clock)
		args := protocol.HeartbeatArgs{Status: &status}
		if now.Sub(renewed) >= lease/4 {
			args.Tasks = []wire.ID{j.Post.ID}
		}

		beat, err := protocol.HeartbeatTool.Call(ctx, w.link, args)
		at := slices.IndexFunc(beat.Holding, func(h protocol.Hold) bool {
			return h.ID == j.Post.ID && h.Attempt == j.Post.Task.Attempt
		})
		if err == nil && at < 0 {
			j.stop(errLost)
			return
		}
		if err == nil && len(args.Tasks) > 0 {
			renewed = now
			_ = taskstore.At(w.Membership.Dirs).Update(&record, func(stored *taskstore.Task) { // only status reads it
				stored.LeaseUntil = beat.Holding[at].LeaseUntil
			})
		}

		if w.Clock.Sleep(ctx, beatEvery) != nil {
			return
		}
	}
}
