package desk

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// decisionLifetime is how long a decision waits for a wire that cannot be reached.
const decisionLifetime = time.Hour

// Decider carries the owner's decisions to their wires. The personal wire is started for one if need be.
type Decider struct {
	Items   Items
	Home    home.Dirs
	Retries backoff.Policy
	Group   *background.Group
}

// Resume takes up the decisions that were on their way when the bridge last stopped.
func (d Decider) Resume(tx *state.Tx) {
	for _, item := range state.DeskItems.Scan(tx, "") {
		if item.Decision != nil {
			d.carryAfter(tx, item.Code)
		}
	}
}

func (d Decider) start(tx *state.Tx, item state.DeskItem, decision state.DeskDecision) {
	decision.MadeTs = tx.Now()
	item.Decision = &decision
	state.DeskItems.Put(tx, state.KeyOf(item.Code), item)
	d.carryAfter(tx, item.Code)
}

func (d Decider) carryAfter(tx *state.Tx, code string) {
	tx.After(func() { d.Group.Go(func(ctx context.Context) { d.carry(ctx, state.KeyOf(code)) }) })
}

// carry tries a decision until it is known what came of it. A repeat is safe, since it names the task's revision.
func (d Decider) carry(ctx context.Context, key state.Key) {
	for failures := 1; ; failures++ {
		item, _ := state.DeskItems.Load(d.Items.Store, key)
		if item.Decision == nil {
			return
		}

		task, failure := d.send(ctx, item)
		if ctx.Err() != nil {
			return
		}

		var again bool
		err := d.Items.Store.Insist(ctx, func(tx *state.Tx) error {
			again = d.record(tx, item, task, failure)
			return nil
		})
		if err != nil || !again {
			return
		}
		if err := d.Retries.Wait(ctx, failures, nil); err != nil {
			return
		}
	}
}

func (d Decider) send(ctx context.Context, item state.DeskItem) (*protocol.Task, error) {
	if owner, found := d.Items.owner(); !found || !samePerson(owner, item.Owner) {
		return nil, protocol.Refuse(wire.Forbidden, "The desk is no longer yours.")
	}
	membership, err := d.membership(item.Wire)
	if err != nil {
		return nil, err
	}
	defer membership.Close()

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()

	// The revision means nothing on a wire that was made anew, where another task has this id.
	desk, err := protocol.DeskTool.Call(ctx, membership, protocol.DeskArgs{})
	if err != nil {
		return nil, err
	}
	isItsTask := func(need protocol.Need) bool {
		return need.Task.ID == item.Task && need.Task.CreatedAt.UnixMilli() == item.TaskTs
	}
	if !desk.More && !slices.ContainsFunc(desk.Needs, isItsTask) {
		return nil, protocol.Refuse(wire.Conflict, "It no longer needs you.")
	}

	markTried := func(stored *state.DeskItem) { stored.Decision.Tried = true }
	if err := state.DeskItems.Change(d.Items.Store, state.KeyOf(item.Code), markTried); err != nil {
		return nil, err
	}
	result, err := protocol.DecideTool.Call(ctx, membership, protocol.DecideArgs{
		ID:       item.Task,
		Revision: item.Revision,
		Action:   item.Decision.Action,
		Bid:      item.Decision.Bid,
		Text:     item.Decision.Text,
	})
	return result.Task, err
}

func (d Decider) membership(address string) (*client.Membership, error) {
	stored, err := client.StoredCredentials(d.Home)
	for _, credentials := range stored {
		if credentials.Wire == address {
			return open(d.Home, address, credentials.Token)
		}
	}
	if err != nil {
		return nil, err
	}
	return nil, protocol.Refuse(wire.NotFound, "This machine is no longer a member of that wire.")
}

// record stores what came of one try and tells the owner. It is given the item as it was before the try, and
// reports whether to try again.
func (d Decider) record(tx *state.Tx, before state.DeskItem, task *protocol.Task, failure error) (again bool) {
	item, _ := state.DeskItems.Get(tx, state.KeyOf(before.Code))
	decision := *item.Decision
	say := func(format string, args ...any) {
		d.Items.Outbox.Say(tx, decision.ReplyTo, "", fmt.Sprintf(format, args...))
	}
	isStale := protocol.Refused(failure, wire.Conflict) || protocol.Refused(failure, wire.NotFound)

	switch {
	case failure == nil:
		outcome := outcomeOf(item, task)
		d.Items.close(tx, item, outcome)
		say("%s", outcome)
		return false
	case isStale && before.Decision.Tried:
		d.Items.close(tx, item, "")
		say("#%s has moved on, most likely by your decision, whose confirmation was lost.", item.Task)
		return false
	case isStale:
		d.Items.close(tx, item, "")
		say("%s#%s: %s", unchanged, item.Task, line(failure.Error()))
		return false
	case protocol.Settled(failure):
		item.Decision = nil
		say("%sThe wire refused your decision on #%s: %s", unchanged, item.Task, line(failure.Error()))
	case tx.Now()-decision.MadeTs > decisionLifetime.Milliseconds():
		item.Decision = nil
		say("The wire could not be reached for an hour. Decide on #%s again when it is back.", item.Task)
	case !decision.Delayed:
		item.Decision.Delayed = true
		say("The wire cannot be reached. Your decision on #%s is kept, and tried for an hour.", item.Task)
	}

	state.DeskItems.Put(tx, state.KeyOf(item.Code), item)
	return item.Decision != nil
}
