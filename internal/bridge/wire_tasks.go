package bridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/setup"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	// maxTasks leaves other members their share, and the owner's chats their processes.
	maxTasks = 2
	// brokenPause keeps an agent that cannot start from claiming and dropping task after task.
	brokenPause = 10 * time.Minute
	// hookPatience is how long a client has to run the guard's hook after its conversation opens.
	hookPatience = 20 * time.Second

	taskPrompt = "You hold task {{id}} on the wire, and this directory is its worktree. Do the work here, then call the wire's report tool " +
		"with id {{id}} and your result. If you end your turn without reporting, the task goes back to the pool.\n\n{{text}}"
)

func (b *Bridge) runner() confine.Runner {
	return confine.Runner{Dirs: b.config.Home, Self: b.config.Executable}
}

// newHolder holds tasks for the watcher's project.
func (l wireLink) newHolder() *hold.Holder {
	project, _ := filepath.EvalSymlinks(l.watcher.Agent.Cwd)
	return hold.New(l.wire, project, l.runner())
}

// Send bounds each of the holder's calls to the wire.
func (l wireLink) Send(ctx context.Context, request protocol.Request) (protocol.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, wireTimeout)
	defer cancel()
	return l.wire.Send(ctx, request)
}

// claimTasks stores each claim's key before using it. After a crash the same key wins the same task again.
func (l wireLink) claimTasks(ctx context.Context) error {
	for {
		var key string
		err := l.store.Update(func(tx *state.Tx) error {
			if l.hasRoom(tx) {
				key, _ = state.Claims.Get(tx, state.KeyOf(l.wire.URL))
				key = cmp.Or(key, rand.Text())
				state.Claims.Put(tx, state.KeyOf(l.wire.URL), key)
			}
			return nil
		})
		if err == nil && key != "" {
			err = l.claim(ctx, protocol.ClaimArgs{Tags: l.watcher.Wire.Tags, Authors: l.watcher.Wire.Authors, Key: key, WaitSeconds: wireWait})
		}
		pause := l.config.Limits.Retry
		if refusal, ok := errors.AsType[*protocol.Refusal](err); ok && refusal.Code == wire.RateLimited {
			pause, err = max(time.Minute, time.Duration(refusal.RetryAfterSeconds)*time.Second), nil
		}
		if err = cmp.Or(err, l.config.Clock.Sleep(ctx, pause)); err != nil {
			return err
		}
	}
}

func (l wireLink) hasRoom(tx *state.Tx) bool {
	held := 0
	for range state.Holds.Scan(tx, state.KeyOf(l.wire.URL)) {
		held++
	}
	watcher, _ := state.Watchers.Get(tx, state.KeyOf(l.watcher.ID))
	return held < maxTasks && watcher.Wire.PausedUntilTs < now() && l.nextStart(watcher) < now()
}

// takeUpAward leaves alone an award that another agent of the account bid for or has taken up.
func (l wireLink) takeUpAward(ctx context.Context, task client.Post) error {
	if l.watcher.Agent.Adapter == "" {
		return nil
	}
	member, err := l.wire.Credentials()
	if err != nil || task.Task.State != wire.StateClaimed || !strings.EqualFold(task.Task.Holder, member.Handle) {
		return err
	}
	id, err := wire.ParseID(task.ID)
	if err != nil {
		return err
	}
	key := home.Key(fmt.Sprint(l.watcher.ID, " ", task.ID, " ", task.Task.Attempt))
	err = l.claim(ctx, protocol.ClaimArgs{ID: id, Key: key})
	if answered(err) {
		return nil
	}
	return err
}

// claim asks for a task and, if it wins one, gives it a worktree and a session.
func (l wireLink) claim(ctx context.Context, args protocol.ClaimArgs) error {
	claim, err := l.holder.Claim(ctx, l, args)
	if _, ok := errors.AsType[*hold.TaskError](err); ok {
		l.config.Log.Warn("a task cannot be worked on here", "error", err)
		return nil
	}
	if err != nil || claim.Task == nil {
		return err
	}
	won := claim.Post
	task := claim.Task
	return l.store.Update(func(tx *state.Tx) error {
		if args.ID == 0 {
			state.Claims.Delete(tx, state.KeyOf(l.wire.URL))
		}
		earlier, _ := state.Holds.Get(tx, l.key(task.ID))
		if s, ok := state.Sessions.Get(tx, state.KeyOf(earlier)); ok && s.Task.Attempt == won.Task.Attempt {
			return nil
		}
		l.sessions.Stop(tx, earlier)

		watcher, _ := state.Watchers.Get(tx, state.KeyOf(l.watcher.ID))
		s := l.newSession(watcher.Agent)
		s.Cwd, s.Label, s.Owner = task.Worktree, cmp.Or(s.Label, "Task "+task.ID), pairedPerson(tx)
		s.Task = &state.Task{Wire: l.wire.URL, ID: task.ID, Attempt: won.Task.Attempt}
		if err := l.schedule(tx, &watcher, &s); err != nil {
			return err
		}
		state.Sessions.Put(tx, state.KeyOf(s.ID), s)
		state.Holds.Put(tx, l.key(task.ID), s.ID)
		template := cmp.Or(watcher.Template, taskPrompt)
		if !strings.Contains(template, "{{text}}") {
			template += "\n\n" + taskPrompt
		}
		text := strings.NewReplacer("{{id}}", task.ID, "{{text}}", string(won.Content)).Replace(template) + "\n\n" + task.Note
		_, err := l.enqueue(tx, s, state.Turn{Text: strings.TrimSpace(text), From: l.from(won.Author), Untrusted: true})
		return err
	})
}

// tendTasks ends each hold whose session has nothing more to do.
func (l wireLink) tendTasks(ctx context.Context) error {
	for {
		var done []state.Session
		_ = l.store.View(func(tx *state.Tx) {
			for _, id := range state.Holds.Scan(tx, state.KeyOf(l.wire.URL)) {
				if s, _ := state.Sessions.Get(tx, state.KeyOf(id)); tx.Queued(id) == 0 {
					done = append(done, s)
				}
			}
		})
		for _, s := range done {
			if err := l.endHold(ctx, s); err != nil {
				return err
			}
		}
		if err := l.config.Clock.Sleep(ctx, l.config.Limits.Retry); err != nil {
			return err
		}
	}
}

// endHold gives back a task that was not reported. The work on it is kept.
func (l wireLink) endHold(ctx context.Context, s state.Session) error {
	task, err := taskstore.At(l.config.Home).Active(s.Cwd)
	unreported := task != nil && task.Attempt == s.Task.Attempt
	if unreported {
		err = l.holder.Release(ctx, l, task)
	}
	if err != nil {
		return err
	}
	return l.store.Update(func(tx *state.Tx) error {
		if l.sessions.Stop(tx, s.ID); !finishedTask(tx, s.ID) {
			state.Holds.Delete(tx, l.key(s.Task.ID))
		}
		if unreported && s.LastError != "" {
			state.Watchers.Edit(tx, state.KeyOf(l.watcher.ID), func(w *state.Watcher) { w.Wire.PausedUntilTs = now() + brokenPause.Milliseconds() })
			if s.Owner != nil {
				l.post(tx, s.Owner.Address, "", provider.Outgoing{Text: fmt.Sprintf("Task %s was given back, because its agent failed: %s", s.Task.ID, s.LastError)})
			}
		}
		return nil
	})
}

// finishedTask reports whether a session was for a task that it no longer holds.
func finishedTask(tx *state.Tx, id string) bool {
	s, _ := state.Sessions.Get(tx, state.KeyOf(id))
	if s.Task == nil {
		return false
	}
	holder, _ := state.Holds.Get(tx, state.KeyOf(s.Task.Wire, s.Task.ID))
	return holder != id
}

// guardLaunch returns what puts a task's agent under the guard.
// The agent gets no turn until the guard's hook has been seen to run in it.
func (b *Bridge) guardLaunch(s state.Session) (*launch.Task, error) {
	conversations := guard.Conversations{Dirs: b.config.Home}
	task, err := taskstore.At(b.config.Home).Active(s.Cwd)
	if task == nil || task.Attempt != s.Task.Attempt {
		return nil, cmp.Or(err, fmt.Errorf("this session was for task %s, and %w", s.Task.ID, session.ErrOver))
	}
	// The hook has to prove itself again in the new process.
	if err := conversations.TurnOff(s.Conversation); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	guarded := &launch.Task{Env: task.Env()}
	guarded.Check = func(ctx context.Context, conversation string) error {
		for waited := time.Now(); time.Since(waited) < hookPatience; {
			record, err := conversations.Get(conversation)
			if record != nil {
				return nil
			}
			if err = cmp.Or(err, b.config.Clock.Sleep(ctx, 50*time.Millisecond)); err != nil {
				return err
			}
		}
		return fmt.Errorf("%s did not run the guard's hook, so %w", s.Adapter, session.ErrUnguarded)
	}

	if s.Permissions != state.Ask {
		guarded.Allowed = append(guarded.Allowed, "Bash("+guard.Quote(guard.ExecWords(b.config.Executable)...)+" *)", "Edit(/"+task.Worktree+"/**)")
	}
	guarded.Hooks, err = setup.Setup{Client: guard.Claude, Program: b.config.Executable}.GuardSettings()
	guarded.Server = state.Server{Name: guard.ServerName, Server: provider.Server{Command: b.config.Executable, Args: []string{"connect", "--wire", s.Task.Wire}}}
	return guarded, err
}
