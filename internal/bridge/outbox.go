package bridge

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const longestSendPause = 5 * time.Minute

// outbox knows which chats have a courier. True means that a letter came since it last looked.
type outbox struct {
	mu       sync.Mutex
	couriers map[state.Key]bool
}

// post queues a message for a chat, as part of the caller's change.
func (b *Bridge) post(tx *state.Tx, to provider.Address, session string, message provider.Outgoing) {
	message.Key = uuid.NewString()
	letter := state.Letter{Number: state.Outbox.Next(tx), To: to, SessionID: session, Message: message, CreatedTs: now()}
	state.Outbox.Put(tx, letterKey(letter), letter)
	tx.After(func() { b.wakeOutbox(to) })
}

func letterKey(letter state.Letter) state.Key {
	return state.AddressKey(letter.To.Chat()).Then(letter.Number)
}

// wakeOutbox makes sure that a chat has a courier. Each chat has its own, so that one which is
// slow or failing holds up no other.
func (b *Bridge) wakeOutbox(to provider.Address) {
	chat := state.AddressKey(to.Chat())
	b.outbox.mu.Lock()
	defer b.outbox.mu.Unlock()
	if b.outbox.couriers == nil {
		b.outbox.couriers = map[state.Key]bool{}
	}
	if _, running := b.outbox.couriers[chat]; !running {
		b.background(func() {
			for b.outbox.again(chat) {
				b.drain(chat)
			}
		})
	}
	b.outbox.couriers[chat] = true
}

func (o *outbox) again(chat state.Key) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	again := o.couriers[chat]
	if o.couriers[chat] = false; !again {
		delete(o.couriers, chat)
	}
	return again
}

func (b *Bridge) drain(chat state.Key) {
	for b.ctx.Err() == nil {
		var letter state.Letter
		var found bool
		if _ = b.store.View(func(tx *state.Tx) { letter, found = state.Outbox.First(tx, chat) }); !found {
			return
		}
		_ = b.config.Clock.Sleep(b.ctx, b.attempt(letter))
	}
}

// attempt tries to send what is left of a letter, and returns how long to pause afterwards.
func (b *Bridge) attempt(letter state.Letter) time.Duration {
	key := letterKey(letter)
	failure := b.send(b.ctx, shipment{
		to: letter.To, message: letter.Message, skip: letter.StepsDone, patience: longestSendPause,
		sent: func(stepsDone int, receipt provider.Receipt) error {
			letter.StepsDone = stepsDone
			return b.store.Update(func(tx *state.Tx) error {
				remember(tx, letter.To, letter.SessionID, receipt)
				if !state.Outbox.Edit(tx, key, func(l *state.Letter) { *l = letter }) {
					return provider.Refuse(revokedReason)
				}
				return nil
			})
		},
	})
	if b.ctx.Err() != nil {
		return 0
	}
	if failure != nil {
		letter.Failures, letter.Error = letter.Failures+1, b.store.Redact(provider.Explain(failure))
		b.warn("a message was not sent", failure, "provider", letter.To.Provider, "contact", letter.To.Contact, "attempt", letter.Failures)
	}
	again := failure != nil && !provider.IsFinal(failure) && letter.Failures < b.config.Limits.SendAttempts
	err := b.store.Update(func(tx *state.Tx) error {
		if !state.Outbox.Has(tx, key) {
			return nil
		}
		if again {
			state.Outbox.Put(tx, key, letter)
		} else if state.Outbox.Delete(tx, key); failure != nil {
			undeliverable(tx, letter)
		}
		return nil
	})
	if again || err != nil {
		return b.retries(longestSendPause).Pause(letter.Failures, failure)
	}
	return 0
}

// undeliverable keeps a letter for outbox_list, and marks the session that wrote it.
func undeliverable(tx *state.Tx, letter state.Letter) {
	state.Failed.Put(tx, state.Key("").Then(letter.Number), letter)
	state.Sessions.Edit(tx, state.KeyOf(letter.SessionID), func(s *state.Session) {
		s.LastError = fmt.Sprintf("a message to %s was not delivered: %s", letter.To.Contact, letter.Error)
	})
}

// bounce reports, once, a message that its provider accepted and later gave up on.
func bounce(tx *state.Tx, in inlet, b provider.Bounce) {
	to := provider.Address{Provider: in.Provider, Alias: in.Alias, Source: cmp.Or(in.Source, b.Source), Contact: b.Contact}
	if origin, ok := state.Sent.Get(tx, sentKey(to, b.Ref)); ok {
		state.Sent.Delete(tx, sentKey(to, b.Ref))
		undeliverable(tx, state.Letter{Number: state.Outbox.Next(tx), To: to, SessionID: origin.SessionID, Error: b.Reason, CreatedTs: origin.Ts})
	}
}
