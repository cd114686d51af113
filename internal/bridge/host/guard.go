package host

import (
	"context"
	"fmt"
	"time"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/setup"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
)

const (
	// hookTimeout is how long a client has to run the guard's hook after its conversation opens.
	hookTimeout  = 20 * time.Second
	hookInterval = 50 * time.Millisecond
)

// TaskGuard puts the agent of a task under the guard.
type TaskGuard struct {
	Home home.Dirs
	// Executable is the agentgram program, which the agent runs for its hooks and tools.
	Executable string
	Clock      clock.Clock
}

func (g TaskGuard) prepare(s state.Session) (*launch.Task, error) {
	task, err := taskstore.At(g.Home).Active(s.Cwd)
	if err != nil {
		return nil, err
	}
	if task == nil || task.Attempt != s.Task.Attempt {
		return nil, fmt.Errorf("this session was for task %s, and %w", s.Task.ID, session.ErrOver)
	}

	err = guard.Conversations{Dirs: g.Home}.ExpectHook(s.Conversation)
	if err != nil {
		return nil, err
	}

	connect := provider.Server{Command: g.Executable, Args: []string{"connect", "--wire", s.Task.Wire}}
	guarded := &launch.Task{Env: task.Env(), Server: state.Server{Name: guard.ServerName, Server: connect}}
	guarded.Check = func(ctx context.Context, conversation string) error {
		return g.awaitHook(ctx, s.Adapter, conversation)
	}
	if s.Permissions != state.Ask {
		guarded.Allowed = guard.ClaudeRules(g.Executable, task.Worktree)
	}

	guarded.Hooks, err = setup.Setup{Client: guard.Claude, Program: g.Executable}.GuardSettings()
	return guarded, err
}

// awaitHook keeps the task from an agent until the guard's hook has been seen to run in its conversation.
func (g TaskGuard) awaitHook(ctx context.Context, adapter, conversation string) error {
	started := g.Clock.Now()
	for g.Clock.Since(started) < hookTimeout {
		record, err := guard.Conversations{Dirs: g.Home}.Get(conversation)
		if err != nil || record != nil {
			return err
		}
		if err := g.Clock.Sleep(ctx, hookInterval); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s did not run the guard's hook, so %w", adapter, session.ErrUnguarded)
}
