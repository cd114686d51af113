// Package outbox gets messages to chats. A Sender sends one now; the Outbox stores one first, and
// keeps trying through outages and restarts.
package outbox

import (
	"cmp"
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
// It returns the key by which the message can be edited.
func (o *Outbox) Post(tx *state.Tx, to provider.Address, session string, message provider.Outgoing) string {
	return o.post(tx, state.Letter{To: to, SessionID: session, Message: message, Lasting: len(message.Buttons) > 0})
}

// PostFleeting is Post for a message that means nothing after a restart, and is not kept if it fails.
func (o *Outbox) PostFleeting(tx *state.Tx, to provider.Address, session string, message provider.Outgoing) string {
	return o.post(tx, state.Letter{To: to, SessionID: session, Message: message, Fleeting: true})
}

// TakeOver queues what is left of a message that could not be sent at once.
func (o *Outbox) TakeOver(tx *state.Tx, letter state.Letter) { o.post(tx, letter) }

func (o *Outbox) post(tx *state.Tx, letter state.Letter) string {
	letter.Message.Key = cmp.Or(letter.Message.Key, uuid.NewString())
	letter.Number = state.Outbox.Next(tx)
	letter.CreatedTs = tx.Now()
	state.Outbox.Put(tx, letter.Key(), letter)

	tx.After(func() { o.wake(letter.To) })
	return letter.Message.Key
}

// Say posts a message that is only text.
func (o *Outbox) Say(tx *state.Tx, to provider.Address, session, text string) {
	o.Post(tx, to, session, provider.Outgoing{Text: text})
}

// Resume takes up the letters that were waiting when the bridge last stopped.
func (o *Outbox) Resume(tx *state.Tx) {
	for key, letter := range state.Outbox.Scan(tx, "") {
		// Whoever asked is gone. The turn repeats, and asks again.
		isRequest := len(letter.Message.Buttons) > 0 && !letter.Lasting && letter.Edits == ""
		if letter.Fleeting || isRequest {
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
		err := o.Store.View(func(tx *state.Tx) { letter, found = state.Outbox.First(tx, chat) })
		if err != nil || !found {
			return
		}
		o.attempt(ctx, letter)
	}
}
