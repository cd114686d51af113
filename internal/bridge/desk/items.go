package desk

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	// maxWaiting is how full the desk may make a chat's outbox, so that a long desk holds up no agent's answer.
	maxWaiting = 5
	// closedStay is how long a closed item is kept once its wire no longer lists it, to answer late presses.
	closedStay = 8 * 24 * time.Hour
)

// Items keeps the stored items and their messages in step.
type Items struct {
	Store     *state.Store
	Outbox    *outbox.Outbox
	Providers provider.Set
}

func (items Items) owner() (owner state.Person, found bool) {
	err := items.Store.View(func(tx *state.Tx) { owner, found = Owner(tx, items.Providers) })
	return owner, found && err == nil
}

func (items Items) isOwner(tx *state.Tx, person state.Person) bool {
	owner, found := Owner(tx, items.Providers)
	return found && samePerson(owner, person)
}

// code is the same each time that a need is listed, which is what has it posted once.
func (s subject) code(need protocol.Need) string {
	created := need.Task.CreatedAt.UTC().String()
	sum := sha256.Sum256([]byte(state.KeyOf(s.wire, s.owner.Provider, s.owner.Alias, s.owner.ID, need.Key, created)))
	return hex.EncodeToString(sum[:8])
}

// update closes the items that a wire no longer lists, and returns the needs to post now. With backlog, more wait.
func (items Items) update(s subject, desk protocol.DeskResult) (fresh []protocol.Need, backlog bool, err error) {
	err = items.Store.Update(func(tx *state.Tx) error {
		if !items.isOwner(tx, s.owner) {
			return nil
		}

		listed := map[string]bool{}
		for _, need := range desk.Needs {
			listed[s.code(need)] = true
			if !state.DeskItems.Has(tx, state.KeyOf(s.code(need))) {
				fresh = append(fresh, need)
			}
		}

		// Of a desk that is cut short, nothing can be said to be gone.
		for _, item := range state.DeskItems.All(tx, "") {
			if item.Wire == s.wire && (listed[item.Code] || !desk.More) {
				items.settle(tx, item, listed[item.Code])
			}
		}

		room := max(0, maxWaiting-len(state.Outbox.All(tx, state.AddressKey(s.owner.Address))))
		backlog = len(fresh) > room
		fresh = fresh[:min(len(fresh), room)]
		return nil
	})
	return fresh, backlog, err
}

// settle brings one item in line with whether its wire lists it.
func (items Items) settle(tx *state.Tx, item state.DeskItem, listed bool) {
	isOpen := item.ClosedTs == 0
	switch {
	case item.Decision != nil:
		// The decider will close it, with what came of the decision.
	case isOpen && !listed:
		items.close(tx, item, "")
	case !isOpen && listed && item.Outcome == "":
		// A task can be stuck, move, and be stuck again.
		item.ClosedTs = 0
		items.show(tx, item, item.Message)
	case !isOpen && !listed && tx.Now()-item.ClosedTs > closedStay.Milliseconds():
		state.DeskItems.Delete(tx, state.KeyOf(item.Code))
	}
}

// announce stores an item and posts its message in one change, so that a crash neither loses nor repeats it.
func (items Items) announce(s subject, news announcement) error {
	need := news.need
	item := state.DeskItem{
		Code:     s.code(need),
		Owner:    s.owner,
		Wire:     s.wire,
		Task:     need.Task.ID,
		TaskTs:   need.Task.CreatedAt.UnixMilli(),
		Revision: need.Revision,
	}
	item.Message = news.message(item)

	return items.Store.Update(func(tx *state.Tx) error {
		if !items.isOwner(tx, s.owner) || state.DeskItems.Has(tx, state.KeyOf(item.Code)) {
			return nil
		}
		if need.Kind == wire.PlanEnded {
			item.ClosedTs = tx.Now()
			item.Outcome = "This plan has ended."
		}

		// The patch is a message of its own, so that an app which refuses it still shows the buttons.
		if news.patch != nil {
			patch := provider.Outgoing{Attachments: []provider.Attachment{*news.patch}}
			items.Outbox.Post(tx, item.Owner.Address, topic{code: item.Code}.String(), patch)
		}
		items.post(tx, item)
		return nil
	})
}

// post sends a copy of an item's message, and stores the item.
func (items Items) post(tx *state.Tx, item state.DeskItem) {
	key := items.Outbox.Post(tx, item.Owner.Address, topic{code: item.Code}.String(), item.Message)
	item.MessageKeys = append(item.MessageKeys, key)
	state.DeskItems.Put(tx, state.KeyOf(item.Code), item)
}

// close takes the buttons from an item's message, and adds what became of it.
func (items Items) close(tx *state.Tx, item state.DeskItem, outcome string) {
	item.Decision = nil
	item.Outcome = outcome
	item.ClosedTs = tx.Now()
	items.show(tx, item, provider.Outgoing{Text: item.Message.Text + "\n\n" + whyClosed(item)})
}

// show changes each copy of an item's message, and stores the item.
func (items Items) show(tx *state.Tx, item state.DeskItem, message provider.Outgoing) {
	for _, key := range item.MessageKeys {
		items.Outbox.Edit(tx, item.Owner.Address, key, message)
	}
	state.DeskItems.Put(tx, state.KeyOf(item.Code), item)
}
