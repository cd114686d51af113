package wirechannel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/queue"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// clockSlack allows for the wire's clock being behind ours.
const clockSlack = time.Minute

// notices takes each notice to the session and the chat that it concerns.
type notices struct {
	link           link
	sessions       *session.Manager
	queue          queue.Queue
	outbox         *outbox.Outbox
	wakingsPerHour int
}

func (n notices) route(tx *state.Tx, notice protocol.Notice, ownHandle string) error {
	settings := n.link.watcher.Wire
	if notice.At.Add(clockSlack).UnixMilli() < settings.SinceTs {
		return nil
	}

	if owner := access.PairedPerson(tx); owner != nil && settings.Forward {
		n.outbox.Say(tx, owner.Address, "", forChat(notice))
	}

	ownAct := strings.EqualFold(notice.Actor, ownHandle) && notice.ActorAgent == n.link.membership.Agent()
	n.stopIfHoldIsLost(tx, notice, ownAct)

	origin, found := n.originOf(tx, notice)
	if !found || !wakes(notice, ownAct) {
		return nil
	}
	return n.wake(tx, notice, origin)
}

func wakes(notice protocol.Notice, ownAct bool) bool {
	switch notice.Type {
	case wire.NoticeReply, wire.NoticeMention, wire.NoticeBid, wire.Reported, wire.Lapsed:
		return true
	case wire.Released:
		return !ownAct
	}
	return false
}

// stopIfHoldIsLost stops the session of a task that was taken from it. One that gave its task back
// itself may finish its turn.
func (n notices) stopIfHoldIsLost(tx *state.Tx, notice protocol.Notice, ownAct bool) {
	taken := notice.Type == wire.Cancelled || (!ownAct && (notice.Type == wire.Released || notice.Type == wire.Lapsed))
	worker, held := state.Holds.Get(tx, n.link.postKey(notice.Post.Thread))
	if !taken || !held {
		return
	}

	// The notice can be about an earlier attempt.
	s, _ := state.Sessions.Get(tx, state.KeyOf(worker))
	task := notice.Post.Task
	if task == nil || task.State != wire.StateClaimed || task.Attempt != s.Task.Attempt {
		n.sessions.Stop(tx, worker)
	}
}

// originOf finds the session that wrote the post which a notice answers, or else the one that works on its task.
func (n notices) originOf(tx *state.Tx, notice protocol.Notice) (state.Origin, bool) {
	for _, id := range []wire.ID{notice.Post.Parent, notice.Post.Thread} {
		if origin, found := state.Posts.Get(tx, n.link.postKey(id)); found {
			return origin, true
		}
	}

	worker, held := state.Holds.Get(tx, n.link.postKey(notice.Post.Thread))
	return state.Origin{SessionID: worker}, held && notice.Type == wire.NoticeReply
}

func (n notices) wake(tx *state.Tx, notice protocol.Notice, origin state.Origin) error {
	turn := state.Turn{Text: forAgent(notice), From: n.link.addressOf(notice.Actor), Untrusted: true, FromWire: true}
	if _, bound := tx.AnyBinding(origin.ReplyTo); bound {
		turn.From = origin.ReplyTo
		turn.AutoReply = true
	}

	if tx.WasDeleted(origin.SessionID) {
		return nil
	}

	s, _ := state.Sessions.Get(tx, state.KeyOf(origin.SessionID))
	number, err := n.queue.Add(tx, s, turn)
	if errors.Is(err, state.ErrQueueFull) {
		// One full queue must not hold up the inbox. The notice stays on the wire in any case.
		tx.Overflow(s.ID, turn)
		return nil
	}
	if err != nil {
		return err
	}

	if !n.countWaking(tx, notice.Post.Thread) {
		turn.Number = number
		n.setAside(tx, s, turn, notice.Post.Thread)
	}
	return nil
}

// countWaking counts a turn against its thread, and reports whether the cap allows it. The cap keeps
// two agents from keeping each other awake.
func (n notices) countWaking(tx *state.Tx, thread wire.ID) bool {
	hourAgo := tx.Now() - time.Hour.Milliseconds()
	recent, _ := state.Wakings.Get(tx, n.link.postKey(thread))
	recent = slices.DeleteFunc(recent, func(ts int64) bool { return ts < hourAgo })
	if len(recent) >= n.wakingsPerHour {
		return false
	}

	state.Wakings.Put(tx, n.link.postKey(thread), append(recent, tx.Now()))
	return true
}

// setAside holds back a turn that is over the cap, and tells the owner the first time.
func (n notices) setAside(tx *state.Tx, s state.Session, turn state.Turn, thread wire.ID) {
	const format = "Thread %s on the wire has woken this agent %d times in an hour, " +
		"so its notices are set aside for now."
	reason := fmt.Sprintf(format, thread, n.wakingsPerHour)
	tx.PutAside(s.ID, turn, reason)

	if s.Owner != nil && s.LastError != reason {
		n.outbox.Say(tx, s.Owner.Address, s.ID, reason)
	}
	state.Sessions.Edit(tx, state.KeyOf(s.ID), func(s *state.Session) { s.LastError = reason })
}
