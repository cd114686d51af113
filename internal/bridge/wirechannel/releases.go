package wirechannel

import (
	"context"
	"fmt"
	"time"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// releases ends each hold whose session has nothing more to do.
type releases struct {
	link     link
	holder   *hold.Holder
	tasks    taskstore.Store
	sessions *session.Manager
	outbox   *outbox.Outbox
}

func (r releases) run(ctx context.Context, interval time.Duration) error {
	for {
		idle, err := r.idleSessions()
		if err != nil {
			return err
		}
		for _, s := range idle {
			if err := r.endHold(ctx, s); err != nil {
				return err
			}
		}

		if err := r.link.store.Clock().Sleep(ctx, interval); err != nil {
			return err
		}
	}
}

func (r releases) idleSessions() ([]state.Session, error) {
	var idle []state.Session
	err := r.link.store.View(func(tx *state.Tx) {
		for _, id := range state.Holds.Scan(tx, r.link.wireKey()) {
			if tx.Queued(id) == 0 {
				s, _ := state.Sessions.Get(tx, state.KeyOf(id))
				idle = append(idle, s)
			}
		}
	})
	return idle, err
}

// endHold gives back a task that was not reported. The work on it is kept.
func (r releases) endHold(ctx context.Context, s state.Session) error {
	task, err := r.tasks.Active(s.Cwd)
	if err != nil {
		return err
	}

	unreported := task != nil && task.Attempt == s.Task.Attempt
	if unreported {
		if err := r.giveUp(ctx, s, task); err != nil {
			return err
		}
	}

	return r.link.store.Update(func(tx *state.Tx) error {
		r.sessions.Stop(tx, s.ID)

		// The task may have been won again meanwhile, for another session.
		if !tx.FinishedTask(s.ID) {
			state.Holds.Delete(tx, r.link.wireKey()+state.KeyOf(s.Task.ID))
		}
		if unreported && s.LastError != "" {
			r.reportFailure(tx, s)
		}
		return nil
	})
}

// giveUp counts a failure against a plan's step, which the wire would otherwise offer again without end.
func (r releases) giveUp(ctx context.Context, s state.Session, task *taskstore.Task) error {
	if s.Task.IsStep && s.LastError == "" {
		args := protocol.ReportArgs{Result: "The agent ended its turn without a report.", Outcome: wire.StateFailed}
		_, err := r.holder.Send(ctx, r.link, task, args, hold.Patch{})
		if err == nil || !protocol.Settled(err) {
			return err
		}
	}
	return r.holder.Release(ctx, r.link, task, protocol.ReleaseArgs{})
}

// reportFailure also pauses claiming, since the next task's agent would fail too.
func (r releases) reportFailure(tx *state.Tx, s state.Session) {
	state.Watchers.Edit(tx, state.KeyOf(r.link.watcher.ID), func(w *state.Watcher) {
		w.Wire.PausedUntilTs = tx.Now() + faultPause.Milliseconds()
	})

	if s.Owner != nil {
		text := fmt.Sprintf("Task %s was given back, because its agent failed: %s", s.Task.ID, s.LastError)
		r.outbox.Say(tx, s.Owner.Address, "", text)
	}
}
