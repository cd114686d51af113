package wirechannel

import (
	"cmp"
	"context"
	"time"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/work"
	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/queue"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
)

// maxTasks leaves other members their share, and the owner's chats their processes.
const maxTasks = 2

// sessionAgent is the bridge's kind of agent for the runner. It gives each task a session, which is stored, and so
// goes on with the same hold after a restart.
type sessionAgent struct {
	link     link
	sessions *session.Manager
	queue    queue.Queue
	spawner  spawn.Spawner
	owner    *taskstore.Owner
	interval time.Duration // between two looks for room

	isForAward bool // an award is taken up however many tasks are held
}

// Ready waits out a pause, and for room.
func (a sessionAgent) Ready(ctx context.Context) (string, error) {
	for {
		var isReady bool
		err := a.link.store.View(func(tx *state.Tx) { isReady = a.mayClaim(tx) })
		if err != nil || isReady {
			return a.link.watcher.Agent.Adapter, err
		}

		if err := a.link.store.Clock().Sleep(ctx, a.interval); err != nil {
			return "", err
		}
	}
}

func (a sessionAgent) mayClaim(tx *state.Tx) bool {
	watcher, found := state.Watchers.Get(tx, state.KeyOf(a.link.watcher.ID))
	if !found || watcher.Wire.PausedUntilTs > tx.Now() {
		return false
	}

	held := len(state.Holds.All(tx, a.link.wireKey()))
	return a.isForAward || (held < maxTasks && a.spawner.NextStart(watcher) <= tx.Now())
}

// Work returns once the task's session is stored.
func (a sessionAgent) Work(_ context.Context, job *work.Job) error {
	if err := a.owner.Take(job.Task); err != nil {
		return err
	}
	return a.link.store.Update(func(tx *state.Tx) error { return a.start(tx, job.Claim) })
}

func (a sessionAgent) start(tx *state.Tx, won hold.Claim) error {
	post := *won.Post

	// A claim that is repeated after a crash finds its session already there.
	earlierID, _ := state.Holds.Get(tx, a.link.postKey(post.ID))
	earlier, found := state.Sessions.Get(tx, state.KeyOf(earlierID))
	if found && earlier.Task.Attempt == post.Task.Attempt {
		return nil
	}
	a.sessions.Stop(tx, earlierID)

	watcher := a.link.watcher
	s := a.spawner.New(tx, watcher.Agent)
	s.Cwd = won.Task.Worktree
	s.Label = cmp.Or(s.Label, "Task "+post.ID.String())
	s.Owner = access.PairedPerson(tx)
	s.Task = &state.Task{Wire: a.link.membership.URL, ID: post.ID.String(), Attempt: post.Task.Attempt}
	s.Task.IsStep = post.Task.Plan != 0
	if err := a.spawner.Schedule(tx, watcher.ID, &s); err != nil {
		return err
	}
	state.Sessions.Put(tx, state.KeyOf(s.ID), s)
	state.Holds.Put(tx, a.link.postKey(post.ID), s.ID)

	_, err := a.queue.Add(tx, s, state.Turn{
		Text:      firstTurn(watcher.Template, won),
		From:      a.link.addressOf(post.Author),
		Untrusted: true,
		FromWire:  true,
	})
	return err
}
