package bridge

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/time/rate"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// lane is the way to one chat. Whoever holds it sends all the parts of a message, at the chat's pace.
type lane struct {
	held chan struct{}
	pace *rate.Limiter
}

// shipment is one message to send.
type shipment struct {
	to      provider.Address
	message provider.Outgoing
	// skip counts the steps that an earlier attempt finished.
	skip int
	// patience is how long to go on waiting out a provider's requests to slow down.
	patience time.Duration
	// sent records a finished step.
	sent func(stepsDone int, receipt provider.Receipt) error
}

func (b *Bridge) send(ctx context.Context, s shipment) error {
	p, err := b.provider(s.to.Provider, sends)
	if err != nil {
		return err
	}
	steps, err := p.Prepare(s.to, s.message)
	if err != nil {
		return err
	}
	interval, burst := p.Pace(s.to)
	pace := rate.NewLimiter(rate.Every(time.Duration(float64(interval)*b.config.Limits.Pace)), burst)
	stored, _ := b.lanes.LoadOrStore(state.AddressKey(s.to.Chat()), &lane{make(chan struct{}, 1), pace})
	l := stored.(*lane)
	select {
	case l.held <- struct{}{}:
		defer func() { <-l.held }()
	case <-ctx.Done():
		return ctx.Err()
	}

	for done := s.skip; done < len(steps); {
		if err := l.pace.Wait(ctx); err != nil {
			return err
		}
		var revoked bool
		if err := b.store.View(func(tx *state.Tx) { revoked = tx.Revoked(s.to) }); err != nil {
			return err
		}
		if revoked {
			return &provider.Refusal{Message: revokedReason, Suggestion: "The owner can let them in again, with allow or binding_set."}
		}
		receipt, err := steps[done](ctx)
		if wait := provider.RetryAfter(err); wait > 0 && wait <= s.patience {
			s.patience -= wait
			err = b.config.Clock.Sleep(ctx, wait)
		} else if err == nil {
			done++
			err = s.sent(done, receipt)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// remember notes which session wrote a message, so that a reply which quotes it finds that
// session. It returns the address that replies will come from.
func remember(tx *state.Tx, to provider.Address, session string, receipt provider.Receipt) provider.Address {
	to.Contact = cmp.Or(receipt.Contact, to.Contact)
	if receipt.Source != "" && receipt.Source != to.Source && !overridesSource(tx, to) {
		to.Source = receipt.Source
	}
	for _, ref := range receipt.Refs {
		if ref != "" && session != "" {
			state.Sent.Put(tx, sentKey(to, ref), state.Origin{SessionID: session, Ts: now()})
		}
	}
	return to
}

func overridesSource(tx *state.Tx, to provider.Address) bool {
	for _, endpoint := range state.Endpoints.Scan(tx, "") {
		if endpoint.Alias == to.Alias && endpoint.Source == to.Source && to.Source != "" {
			return true
		}
	}
	return false
}
