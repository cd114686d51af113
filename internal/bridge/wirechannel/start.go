package wirechannel

import (
	"cmp"

	"agentgram/internal/agent/hold"
	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/queue"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
)

// starter gives a task that was won its session.
type starter struct {
	link     link
	sessions *session.Manager
	queue    queue.Queue
	spawner  spawn.Spawner
}

func (st starter) start(tx *state.Tx, won hold.Claim) error {
	post := *won.Post

	// A claim that is repeated after a crash finds its session already there.
	earlierID, _ := state.Holds.Get(tx, st.link.postKey(post.ID))
	earlier, found := state.Sessions.Get(tx, state.KeyOf(earlierID))
	if found && earlier.Task.Attempt == post.Task.Attempt {
		return nil
	}
	st.sessions.Stop(tx, earlierID)

	watcher := st.link.watcher
	s := st.spawner.New(tx, watcher.Agent)
	s.Cwd = won.Task.Worktree
	s.Label = cmp.Or(s.Label, "Task "+post.ID.String())
	s.Owner = access.PairedPerson(tx)
	s.Task = &state.Task{Wire: st.link.membership.URL, ID: post.ID.String(), Attempt: post.Task.Attempt}
	if err := st.spawner.Schedule(tx, watcher.ID, &s); err != nil {
		return err
	}
	state.Sessions.Put(tx, state.KeyOf(s.ID), s)
	state.Holds.Put(tx, st.link.postKey(post.ID), s.ID)

	_, err := st.queue.Add(tx, s, state.Turn{
		Text:      firstTurn(watcher.Template, post, won.Task.Note),
		From:      st.link.addressOf(post.Author),
		Untrusted: true,
		FromWire:  true,
	})
	return err
}
