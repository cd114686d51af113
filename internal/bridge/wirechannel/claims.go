package wirechannel

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/work"
	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// faultPause keeps a machine or an agent that cannot work from claiming and dropping task after task.
const faultPause = 10 * time.Minute

// claims has the runner of `agentgram work` win tasks for sessions, and tells the owner what stands in its way.
type claims struct {
	link    link
	project string
	sandbox hold.Sandbox
	agent   sessionAgent
	outbox  *outbox.Outbox
	log     *slog.Logger
}

// takeMatching takes the tasks that match the watcher, whenever there is room for one.
func (c claims) takeMatching(ctx context.Context) error {
	settings := c.link.watcher.Wire
	filter := work.Filter{Tags: settings.Tags, Authors: settings.Authors}
	if len(filter.Authors) == 0 {
		filter.Authors = []string{wire.Anyone}
	}
	return c.take(ctx, filter, c.agent)
}

// takeAwards takes up each award that the inbox has stored.
func (c claims) takeAwards(ctx context.Context) error {
	agent := c.agent
	agent.isForAward = true
	store := c.link.store

	for {
		var award state.Award
		var isWaiting bool
		err := store.View(func(tx *state.Tx) { award, isWaiting = state.Awards.First(tx, c.link.wireKey()) })
		if err != nil {
			return err
		}

		if isWaiting {
			err = c.takeAward(ctx, award.ID, agent)
		} else {
			err = store.Clock().Sleep(ctx, agent.interval)
		}
		if err != nil {
			return err
		}
	}
}

func (c claims) takeAward(ctx context.Context, id wire.ID, agent sessionAgent) error {
	if err := c.take(ctx, work.Filter{Task: id}, agent); err != nil {
		return err
	}
	return c.link.store.Update(func(tx *state.Tx) error {
		state.Awards.Delete(tx, c.link.postKey(id))
		return nil
	})
}

// noteAward leaves alone an award that another agent of the account bid for or has taken up.
func (c claims) noteAward(tx *state.Tx, notice protocol.Notice) error {
	post := notice.Post
	if c.link.watcher.Agent.Adapter == "" || notice.Type != wire.Awarded {
		return nil
	}
	if post.Task == nil || post.Task.State != wire.StateClaimed {
		return nil
	}

	ours, err := c.link.isSelf(post.Task.Holder, post.Task.HolderAgent)
	if ours && err == nil {
		state.Awards.Put(tx, c.link.postKey(post.ID), state.Award{ID: post.ID})
	}
	return err
}

func (c claims) take(ctx context.Context, filter work.Filter, agent sessionAgent) error {
	var toldOf wire.ID
	runner := work.Runner{
		Membership: c.link.membership,
		Project:    c.project,
		Sandbox:    c.sandbox,
		Agent:      agent,
		Workers:    1,
		Filter:     filter,
		HandOver:   true,
		Clock:      c.link.store.Clock(),
		AfterClaim: func(failure error) {
			if err := c.afterClaim(failure, &toldOf); err != nil {
				c.log.Warn("a claim's outcome was not stored", "error", err)
			}
		},
	}

	_, err := runner.Run(ctx)
	return errors.Join(err, ctx.Err())
}

// afterClaim tells of one task only once in a row, since the wire offers a plan's step again and again.
func (c claims) afterClaim(failure error, toldOf *wire.ID) error {
	if fault, ok := errors.AsType[*hold.MachineError](failure); ok {
		c.log.Warn("claiming is paused", "error", fault)
		return c.pause(c.link.store.Redact(fault.Error()))
	}

	if fault, ok := errors.AsType[*hold.TaskError](failure); ok && fault.ID != *toldOf {
		*toldOf = fault.ID
		c.log.Warn("a task cannot be worked on here", "error", fault)
		problem := c.link.store.Redact(fault.Error())
		return c.link.store.Update(func(tx *state.Tx) error {
			c.tellOwner(tx, "A task cannot be worked on here:\n"+markup.Fence(problem))
			return nil
		})
	}

	if failure != nil {
		c.log.Warn("a claim failed", "error", failure)
		return nil
	}

	// The machine works, so the owner is to hear of its next fault, even if that is the same one.
	forgetProblem := func(w *state.Watcher) { w.Wire.Problem = "" }
	return state.Watchers.Change(c.link.store, state.KeyOf(c.link.watcher.ID), forgetProblem)
}

// pause holds back claims for a while, and tells the owner why unless they know already.
func (c claims) pause(problem string) error {
	return c.link.store.Update(func(tx *state.Tx) error {
		state.Watchers.Edit(tx, state.KeyOf(c.link.watcher.ID), func(w *state.Watcher) {
			if w.Wire.Problem != problem {
				c.tellOwner(tx, "Claiming is paused, and will be tried every ten minutes:\n"+markup.Fence(problem))
			}
			w.Wire.Problem = problem
			w.Wire.PausedUntilTs = tx.Now() + faultPause.Milliseconds()
		})
		return nil
	})
}

func (c claims) tellOwner(tx *state.Tx, text string) {
	if owner := access.PairedPerson(tx); owner != nil {
		c.outbox.Say(tx, owner.Address, "", text)
	}
}
