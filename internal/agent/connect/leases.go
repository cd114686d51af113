package connect

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"agentgram/internal/agent/taskstore"
)

// leaseKeeper renews the leases of a project's tasks for as long as their agents work.
type leaseKeeper struct {
	wire    string
	project string
	tasks   taskstore.Store
	holders holders
}

// run calls the wire only when there is cause, because a heartbeat also says that the member is present.
func (k leaseKeeper) run(ctx context.Context, every time.Duration) {
	for {
		tasks := k.active()
		if slices.ContainsFunc(tasks, k.isWorking) || slices.ContainsFunc(tasks, hasLapsed) {
			k.renew(ctx, tasks)
		}

		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
	}
}

// active lists this wire's tasks in the project, or the one that the client was started in.
func (k leaseKeeper) active() []*taskstore.Task {
	tasks, err := k.tasks.List()
	if err != nil {
		slog.Warn("a task's record cannot be read", "error", err)
	}
	return slices.DeleteFunc(tasks, func(task *taskstore.Task) bool {
		return task.Wire != k.wire || (task.Project != k.project && task.Worktree != k.project)
	})
}

// isWorking takes an agent without a hook to be at work for as long as its client runs.
func (k leaseKeeper) isWorking(task *taskstore.Task) bool {
	if task.Seen().After(task.Renewed) {
		return true
	}
	return k.holders.unguarded != nil && k.holders.unguarded.Owns(task)
}

func hasLapsed(task *taskstore.Task) bool { return time.Now().After(task.LeaseUntil) }

func (k leaseKeeper) renew(ctx context.Context, tasks []*taskstore.Task) {
	var working, idle []*taskstore.Task
	for _, task := range tasks {
		if k.isWorking(task) {
			working = append(working, task)
		} else {
			idle = append(idle, task)
		}
	}

	if err := k.holders.guarded.Renew(ctx, working, idle); err != nil {
		slog.Warn("leases were not renewed", "error", err)
	}
}
