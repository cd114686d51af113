// Package outbox gets messages to chats. A Sender sends one now; the Outbox stores one first, and
// keeps trying through outages and restarts.
package outbox

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"

	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// LongestPause is the most that the outbox waits between two attempts of its own accord.
const LongestPause = 5 * time.Minute

// Outbox delivers each chat's letters in order. Every chat has a worker of its own, so that one
// which is slow or failing holds up no other.
type Outbox struct {
	Store   *state.Store
	Sender  *Sender
	Retries backoff.Policy
	// Attempts is how often a letter is tried while its provider is unreachable.
	Attempts int
	Group    *background.Group
	Log      *slog.Logger

	mu sync.Mutex
	// workers has an entry for each chat with a worker. True means that a letter came since it last looked.
	workers map[state.Key]bool
}

// Post queues a message for a chat, as part of the caller's change. A reply to it goes to the session, if any.
func (o *Outbox) Post(tx *state.Tx, to provider.Address, session string, message provider.Outgoing) {
	message.Key = uuid.NewString()
	letter := state.Letter{
		Number:    state.Outbox.Next(tx),
		To:        to,
		SessionID: session,
		Message:   message,
		CreatedTs: tx.Now(),
	}
	state.Outbox.Put(tx, letter.Key(), letter)
	tx.After(func() { o.wake(to) })
}

// Say posts a message that is only text.
func (o *Outbox) Say(tx *state.Tx, to provider.Address, session, text string) {
	o.Post(tx, to, session, provider.Outgoing{Text: text})
}

// Resume takes up the letters that were waiting when the bridge last stopped.
func (o *Outbox) Resume(tx *state.Tx) {
	for key, letter := range state.Outbox.Scan(tx, "") {
		// Whoever asked is gone. The turn repeats, and asks again.
		if len(letter.Message.Buttons) > 0 {
			state.Outbox.Delete(tx, key)
			continue
		}
		tx.After(func() { o.wake(letter.To) })
	}
}

// wake makes sure that a chat has a worker, and that it looks again.
func (o *Outbox) wake(to provider.Address) {
	o.mu.Lock()
	defer o.mu.Unlock()

	if o.workers == nil {
		o.workers = map[state.Key]bool{}
	}
	chat := state.AddressKey(to.Chat())
	_, running := o.workers[chat]
	o.workers[chat] = true

	if !running {
		o.Group.Go(func(ctx context.Context) {
			for o.lookAgain(chat) {
				o.drain(ctx, chat)
			}
		})
	}
}

// lookAgain reports whether a chat's worker has more to do, and otherwise retires it.
func (o *Outbox) lookAgain(chat state.Key) bool {
	o.mu.Lock()
	defer o.mu.Unlock()

	if !o.workers[chat] {
		delete(o.workers, chat)
		return false
	}
	o.workers[chat] = false
	return true
}

func (o *Outbox) drain(ctx context.Context, chat state.Key) {
	for ctx.Err() == nil {
		var letter state.Letter
		var found bool
		_ = o.Store.View(func(tx *state.Tx) { letter, found = state.Outbox.First(tx, chat) })
		if !found {
			return
		}
		o.attempt(ctx, letter)
	}
}

// attempt tries to send what is left of a letter, and pauses if it is to be tried again.
func (o *Outbox) attempt(ctx context.Context, letter state.Letter) {
	failure := o.Sender.Send(ctx, Shipment{
		To:        letter.To,
		Message:   letter.Message,
		StepsDone: letter.StepsDone,
		MaxWait:   LongestPause,
		OnStep: func(stepsDone int, receipt provider.Receipt) error {
			letter.StepsDone = stepsDone
			return o.recordStep(letter, receipt)
		},
	})
	if ctx.Err() != nil {
		return
	}

	if failure != nil {
		letter.Failures++
		letter.Error = o.Store.Redact(provider.Explain(failure))
		o.Log.Warn("a message was not sent",
			"provider", letter.To.Provider, "contact", letter.To.Contact, "attempt", letter.Failures, "error", failure)
	}

	again := failure != nil && !provider.IsFinal(failure) && letter.Failures < o.Attempts
	err := o.Store.Update(func(tx *state.Tx) error {
		switch {
		case !state.Outbox.Has(tx, letter.Key()):
			// It was given up meanwhile.
		case again:
			state.Outbox.Put(tx, letter.Key(), letter)
		case failure != nil:
			GiveUp(tx, letter)
		default:
			state.Outbox.Delete(tx, letter.Key())
		}
		return nil
	})
	if again || err != nil {
		_ = o.Retries.Wait(ctx, letter.Failures, failure)
	}
}

func (o *Outbox) recordStep(letter state.Letter, receipt provider.Receipt) error {
	return o.Store.Update(func(tx *state.Tx) error {
		if !state.Outbox.Has(tx, letter.Key()) {
			return provider.Refuse("the message was given up while it was being sent")
		}
		Remember(tx, letter.To, letter.SessionID, receipt)
		state.Outbox.Put(tx, letter.Key(), letter)
		return nil
	})
}
