package outbox

import (
	"context"
	"errors"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// A letter whose token is refused waits for a new one. It is tried often, so that it goes out soon after.
const (
	tokenWait  = 24 * time.Hour
	tokenPause = 30 * time.Second
)

// attempt tries to send what is left of a letter, and pauses if it is to be tried again.
func (o *Outbox) attempt(ctx context.Context, letter state.Letter) {
	failure := o.Sender.Send(ctx, Shipment{
		To:        letter.To,
		SessionID: letter.SessionID,
		Message:   letter.Message,
		Edits:     letter.Edits,
		StepsDone: letter.StepsDone,
		MaxWait:   LongestPause,
		Wanted: func(tx *state.Tx) error {
			if !state.Outbox.Has(tx, letter.Key()) {
				return provider.Refuse("the message was given up while it was being sent")
			}
			return nil
		},
		OnStep: func(tx *state.Tx, part Part) {
			letter.StepsDone = part.Number
			recordPart(tx, letter, part)
		},
	})
	if ctx.Err() != nil {
		return
	}

	// Nothing was asked of the provider, so this was no attempt.
	if errors.Is(failure, state.ErrUnwritable) || errors.Is(failure, state.ErrDamaged) {
		_ = o.Retries.Wait(ctx, 1, nil)
		return
	}

	if failure != nil {
		letter.Failures++
		letter.Error = o.Store.Redact(provider.Explain(failure))
	}
	again := o.worthAnotherTry(letter, failure)
	waiting, err := o.settle(ctx, letter, failure, again)
	if waiting && failure != nil {
		o.Log.Warn("a message was not sent",
			"provider", letter.To.Provider, "contact", letter.To.Contact, "attempt", letter.Failures, "error", failure)
	}

	if (waiting && again) || err != nil {
		retries := o.Retries
		if provider.NeedsToken(failure) {
			retries.Longest = tokenPause
		}
		_ = retries.Wait(ctx, letter.Failures, failure)
	}
}

func recordPart(tx *state.Tx, letter state.Letter, part Part) {
	if state.Outbox.Has(tx, letter.Key()) {
		state.Outbox.Put(tx, letter.Key(), letter)
	}
	if len(part.Refs) > 0 && letter.Edits == "" {
		posted := state.Posted{To: part.RepliesFrom, Ref: part.Refs[len(part.Refs)-1], Ts: tx.Now()}
		state.Editable.Put(tx, state.KeyOf(letter.Message.Key), posted)
	}
}

func (o *Outbox) worthAnotherTry(letter state.Letter, failure error) bool {
	switch {
	case failure == nil:
		return false
	case provider.NeedsToken(failure):
		return o.Store.Clock().Since(time.UnixMilli(letter.CreatedTs)) < tokenWait
	case provider.IsFinal(failure):
		return false
	case letter.Edits != "":
		return letter.Failures < editAttempts
	}
	return letter.Failures < o.Attempts
}

// settle stores how an attempt went. waiting is false if the letter was given up meanwhile.
func (o *Outbox) settle(ctx context.Context, letter state.Letter, failure error, again bool) (waiting bool, err error) {
	err = o.Store.Insist(ctx, func(tx *state.Tx) error {
		waiting = state.Outbox.Has(tx, letter.Key())
		switch {
		case !waiting:
		case again:
			state.Outbox.Put(tx, letter.Key(), letter)
		case failure != nil:
			GiveUp(tx, letter)
		default:
			state.Outbox.Delete(tx, letter.Key())
		}
		return nil
	})
	return waiting, err
}
