package wirechannel

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	// maxTasks leaves other members their share, and the owner's chats their processes.
	maxTasks = 2
	// faultPause keeps a machine or an agent that cannot work from claiming and dropping task after task.
	faultPause = 10 * time.Minute
)

// claims wins tasks, and pauses while this machine cannot work on any.
type claims struct {
	link    link
	holder  *hold.Holder
	starter starter
	spawner spawn.Spawner
	outbox  *outbox.Outbox
	log     *slog.Logger
}

// run claims task after task, whenever there is room for one.
func (c claims) run(ctx context.Context, interval time.Duration) error {
	for {
		pause := interval
		err := c.claimNext(ctx)
		if refusal, ok := protocol.AsRefusal(err); ok && refusal.Code == wire.RateLimited {
			pause = max(time.Minute, time.Duration(refusal.RetryAfterSeconds)*time.Second)
		} else if err != nil {
			return err
		}

		if err := c.link.store.Clock().Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// claimNext takes up an award that had to wait, or else a task that matches the watcher.
func (c claims) claimNext(ctx context.Context) error {
	var args protocol.ClaimArgs
	err := c.link.store.Update(func(tx *state.Tx) error {
		args = c.nextClaim(tx)
		return nil
	})
	if err != nil || args.Key == "" {
		return err
	}
	return c.claim(ctx, args)
}

// nextClaim stores a claim's key before it is used, so that after a crash the same key wins the same
// task again. It returns no key if nothing is to be claimed now.
func (c claims) nextClaim(tx *state.Tx) protocol.ClaimArgs {
	watcher, _ := state.Watchers.Get(tx, state.KeyOf(c.link.watcher.ID))
	if watcher.Wire.PausedUntilTs > tx.Now() {
		return protocol.ClaimArgs{}
	}
	if award, waiting := state.Awards.First(tx, c.link.wireKey()); waiting {
		return protocol.ClaimArgs{ID: award.ID, Key: award.Key}
	}

	held := len(state.Holds.All(tx, c.link.wireKey()))
	if !watcher.Wire.Claims() || held >= maxTasks || c.spawner.NextStart(watcher) > tx.Now() {
		return protocol.ClaimArgs{}
	}

	stored, _ := state.Claims.Get(tx, c.link.wireKey())
	key := cmp.Or(stored, rand.Text())
	state.Claims.Put(tx, c.link.wireKey(), key)
	return protocol.ClaimArgs{
		Tags:        watcher.Wire.Tags,
		Authors:     watcher.Wire.Authors,
		Key:         key,
		WaitSeconds: waitSeconds,
	}
}

// takeUpAward leaves alone an award that another agent of the account bid for or has taken up.
func (c claims) takeUpAward(ctx context.Context, post protocol.Post) error {
	if c.link.watcher.Agent.Adapter == "" || post.Task == nil || post.Task.State != wire.StateClaimed {
		return nil
	}
	ours, err := c.link.isSelf(post.Task.Holder, post.Task.HolderAgent)
	if err != nil || !ours {
		return err
	}

	key := home.Key(fmt.Sprintf("%s %s %d", c.link.watcher.ID, post.ID, post.Task.Attempt))
	return c.claim(ctx, protocol.ClaimArgs{ID: post.ID, Key: key})
}

// claim asks for a task. A fault of the machine or of the task is dealt with here, and is no error.
func (c claims) claim(ctx context.Context, args protocol.ClaimArgs) error {
	won, failure := c.holder.Claim(ctx, c.link, args)
	isAward := args.ID != 0

	if fault, ok := errors.AsType[*hold.MachineError](failure); ok {
		c.log.Warn("claiming is paused", "error", fault)
		problem := c.link.store.Redact(fault.Error())
		return c.finish(args, func(tx *state.Tx) error {
			if isAward && fault.GivenBack == 0 {
				state.Awards.Put(tx, c.link.postKey(args.ID), state.Award{ID: args.ID, Key: args.Key})
			}
			c.pause(tx, problem)
			return nil
		})
	}

	if fault, ok := errors.AsType[*hold.TaskError](failure); ok {
		c.log.Warn("a task cannot be worked on here", "error", fault)
		problem := c.link.store.Redact(fault.Error())
		return c.finish(args, func(tx *state.Tx) error {
			c.tellOwner(tx, "A task cannot be worked on here:\n"+markup.Fence(problem))
			return nil
		})
	}

	// The machine works, so the owner is to hear of its next fault, even if that is the same one.
	if failure == nil {
		forgetProblem := func(w *state.Watcher) { w.Wire.Problem = "" }
		if err := state.Watchers.Change(c.link.store, state.KeyOf(c.link.watcher.ID), forgetProblem); err != nil {
			return err
		}
	}

	switch {
	case won.Task != nil && failure == nil:
		return c.finish(args, func(tx *state.Tx) error { return c.starter.start(tx, won) })
	case isAward && protocol.Settled(failure):
		// It has lapsed, or is another agent's.
		return c.finish(args, func(*state.Tx) error { return nil })
	}
	return failure
}

// finish stores a claim's outcome, and forgets its key, which is spent.
func (c claims) finish(args protocol.ClaimArgs, record func(*state.Tx) error) error {
	return c.link.store.Update(func(tx *state.Tx) error {
		if args.ID == 0 {
			state.Claims.Delete(tx, c.link.wireKey())
		} else {
			state.Awards.Delete(tx, c.link.postKey(args.ID))
		}
		return record(tx)
	})
}

// pause holds back claims for a while, and tells the owner why unless they know already.
func (c claims) pause(tx *state.Tx, problem string) {
	state.Watchers.Edit(tx, state.KeyOf(c.link.watcher.ID), func(w *state.Watcher) {
		if w.Wire.Problem != problem {
			c.tellOwner(tx, "Claiming is paused, and will be tried every ten minutes:\n"+markup.Fence(problem))
		}
		w.Wire.Problem = problem
		w.Wire.PausedUntilTs = tx.Now() + faultPause.Milliseconds()
	})
}

func (c claims) tellOwner(tx *state.Tx, text string) {
	if owner := access.PairedPerson(tx); owner != nil {
		c.outbox.Say(tx, owner.Address, "", text)
	}
}
