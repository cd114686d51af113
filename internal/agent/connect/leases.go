package connect

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"agentgram/internal/agent/taskstore"
)

func (s *Server) keepLeases(ctx context.Context) {
	for {
		s.renew(ctx, s.tasks(), false)
		select {
		case <-ctx.Done():
			return
		case <-time.After(cmp.Or(s.RenewEvery, 15*time.Second)):
		}
	}
}

// tasks are this wire's active tasks in the project, or the one that the client was started in.
func (s *Server) tasks() []*taskstore.Task {
	tasks, err := s.Guard.Tasks().List()
	if err != nil {
		slog.Warn("a task's record cannot be read", "error", err)
	}
	return slices.DeleteFunc(tasks, func(task *taskstore.Task) bool {
		return task.Wire != s.Wire.URL || (task.Project != s.Project && task.Worktree != s.Project)
	})
}

// working takes an agent without a hook to be at work for as long as its client runs.
func (s *Server) working(task *taskstore.Task) bool {
	return task.Seen().After(task.Renewed) || (s.Unguarded && task.Session == "" && task.Process == os.Getpid())
}

type lease struct {
	ID         string
	Attempt    int
	LeaseUntil time.Time `json:"lease_until"`
}

// renew extends the leases of the tasks that are being worked on, and ends those that the wire no
// longer counts as held. Unless told to check, it calls the wire only when there is cause: a
// heartbeat also says that the member is present.
func (s *Server) renew(ctx context.Context, tasks []*taskstore.Task, check bool) {
	now, ids := time.Now(), []string{}
	for _, task := range tasks {
		if s.working(task) {
			ids = append(ids, task.ID)
		}
		check = check || now.After(task.LeaseUntil)
	}
	if !check && len(ids) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var beat struct{ Holding []lease }
	if err := s.Wire.Call(ctx, "heartbeat", map[string][]string{"tasks": ids}, &beat); err != nil {
		slog.Warn("leases were not renewed", "error", err)
		return
	}
	for _, task := range tasks {
		var err error
		if at := slices.IndexFunc(beat.Holding, func(h lease) bool { return h.ID == task.ID && h.Attempt == task.Attempt }); at < 0 {
			err = s.Guard.Tasks().End(task)
		} else {
			err = s.Guard.Tasks().Update(task, func(t *taskstore.Task) {
				if t.LeaseUntil = beat.Holding[at].LeaseUntil; slices.Contains(ids, t.ID) {
					t.Renewed = now
				}
			})
		}
		if err != nil {
			slog.Warn("a task's record was not updated", "task", task.ID, "error", err)
		}
	}
}
