// Package alarm says why the bridge has stopped when its state file fails, in the log and in the owner's chat.
package alarm

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const (
	// repeatAfter spares the owner a message for each write to a disk that is nearly full.
	repeatAfter = time.Hour
	sendTimeout = 15 * time.Second
)

// Alarm watches the state file.
type Alarm struct {
	Store     *state.Store
	Providers provider.Set
	Log       *slog.Logger
	// Fatal gets the error of a file that is damaged. It must have room for one.
	Fatal chan<- error
}

// Run reports faults until ctx ends or the file is found damaged. A file that cannot be written is
// no reason to exit: nothing is sent or taken meanwhile, and all goes on once there is room.
func (a Alarm) Run(ctx context.Context) {
	var told time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.Store.Worsened():
		}

		fault := a.Store.Broken()
		switch {
		case errors.Is(fault, state.ErrDamaged):
			a.tellOwner(ctx, "The bridge has stopped, because its state file is damaged. "+
				"Run `agentgram bridge repair` on its computer.")
			a.Fatal <- fault
			return
		case fault != nil && a.Store.Clock().Since(told) > repeatAfter:
			told = a.Store.Clock().Now()
			a.Log.Error("nothing is sent or received until the state file can be written", "error", fault)
			a.tellOwner(ctx, "The bridge has paused, because its state file cannot be written. "+
				"The disk may be full. It goes on by itself once that is put right.")
		}
	}
}

// tellOwner goes straight to the provider, since the outbox sends only what it can record.
func (a Alarm) tellOwner(ctx context.Context, text string) {
	var owner *state.Person
	err := a.Store.View(func(tx *state.Tx) { owner = access.PairedPerson(tx) })
	if err != nil || owner == nil {
		return
	}

	if err := a.send(ctx, owner.Address, text); err != nil {
		a.Log.Warn("the owner could not be told", "error", err)
	}
}

func (a Alarm) send(ctx context.Context, to provider.Address, text string) error {
	p, err := a.Providers.Find(to.Provider, provider.Sends)
	if err != nil {
		return err
	}
	steps, err := p.Prepare(to, provider.Outgoing{Text: text})
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	_, err = steps[0](ctx)
	return err
}
