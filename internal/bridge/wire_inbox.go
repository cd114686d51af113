package bridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	postMemory = 90 * 24 * time.Hour
	// clockSlack allows for the wire's clock being behind ours.
	clockSlack = time.Minute
)

type notice struct {
	Type  string
	At    time.Time
	Actor string
	Post  struct {
		client.Post
		Thread, Parent string
		Truncated      bool
	}
}

// headline holds only what the wire vouches for.
func (n notice) headline() string {
	actor, post := cmp.Or(n.Actor, "the wire"), n.Post
	switch n.Type {
	case "reply":
		return fmt.Sprintf("%s replied to post %s with post %s", actor, post.Parent, post.ID)
	case "mention":
		return fmt.Sprintf("%s mentioned you in post %s", actor, post.ID)
	case "bid":
		return fmt.Sprintf("%s made bid %s on task %s", actor, post.ID, post.Thread)
	case "reported":
		return fmt.Sprintf("%s reported result %s for task %s", actor, post.ID, post.Thread)
	case "awarded":
		return fmt.Sprintf("%s awarded you task %s", actor, post.ID)
	case "claimed", "released", "cancelled":
		return fmt.Sprintf("%s %s task %s", actor, n.Type, post.ID)
	case "lapsed":
		return fmt.Sprintf("The hold on task %s lapsed", post.ID)
	}
	return fmt.Sprintf("Post %s: %s", post.ID, strings.ReplaceAll(n.Type, "_", " "))
}

// readInbox stores each page of notices with the cursor after it, so none is lost or repeated.
func (l wireLink) readInbox(ctx context.Context, healthy func()) error {
	for wait := 0; ; wait = wireWait {
		cursor, _ := state.Cursors.Load(l.store, cursorKey(l.watcher.Channel))
		var inbox struct {
			Notices []notice
			Cursor  string
		}
		err := l.call(ctx, "inbox", struct {
			Reader string `json:"reader"`
			Cursor string `json:"cursor,omitempty"`
			Wait   int    `json:"wait_seconds"`
		}{"bridge-" + l.watcher.ID, cursor.Position, wait}, &inbox)
		if protocol.Refused(err, wire.Invalid) && cursor.Position != "" {
			// The wire was restored, or the membership is another one now.
			err = state.Cursors.Save(l.store, cursorKey(l.watcher.Channel), state.Cursor{})
		}
		if err == nil {
			err = l.settleDrafts(ctx)
		}
		for _, n := range inbox.Notices {
			if err == nil && n.Type == "awarded" {
				err = l.takeUpAward(ctx, n.Post.Post)
			}
		}
		if err == nil {
			err = l.storeNotices(inbox.Notices, inbox.Cursor)
		}
		if err != nil {
			return err
		}
		healthy()
	}
}

func (l wireLink) storeNotices(notices []notice, cursor string) error {
	member, err := l.wire.Credentials()
	if err != nil {
		return err
	}
	return l.store.Update(func(tx *state.Tx) error {
		for _, n := range notices {
			if n.At.Add(clockSlack).UnixMilli() < l.watcher.Wire.SinceTs {
				continue
			}
			if owner := pairedPerson(tx); owner != nil && l.watcher.Wire.Forward {
				l.post(tx, owner.Address, "", provider.Outgoing{Text: n.forChat()})
			}
			if err := l.wakeFor(tx, n, strings.EqualFold(n.Actor, member.Handle)); err != nil {
				return err
			}
		}
		advance(tx, l.watcher, cursor, len(notices) > 0)
		return nil
	})
}

// forChat fences the author's words, so that they can be neither a link nor the bridge's own.
func (n notice) forChat() string {
	text := fmt.Sprintf("%s\n%s", n.headline(), n.Post.URL)
	if lines := strings.Split(n.Post.Content, "\n"); len(lines) > 2 {
		text += "\n" + markup.Fence(strings.TrimSpace(strings.Join(lines[1:len(lines)-1], "\n")))
	}
	return text
}

// wakeFor gives a notice to the session that works on its task, or else to the one that wrote
// the post which it answers.
func (l wireLink) wakeFor(tx *state.Tx, n notice, ownAct bool) error {
	worker, held := state.Holds.Get(tx, l.key(n.Post.Thread))
	if held && slices.Contains([]string{"cancelled", "released", "lapsed"}, n.Type) {
		s, _ := state.Sessions.Get(tx, state.KeyOf(worker))
		if lost := n.Post.Task.State != wire.StateClaimed || n.Post.Task.Attempt != s.Task.Attempt; lost && (!ownAct || n.Type == "cancelled") {
			l.sessions.Stop(tx, worker)
		}
	}
	origin, found := state.Posts.Get(tx, l.key(n.Post.Parent))
	if !found {
		origin, found = state.Posts.Get(tx, l.key(n.Post.Thread))
	}
	if !found && held && n.Type == "reply" {
		origin, found = state.Origin{SessionID: worker}, true
	}
	wakes := slices.Contains([]string{"reply", "mention", "bid", "reported", "lapsed"}, n.Type) || (n.Type == "released" && !ownAct)
	if !found || !wakes {
		return nil
	}

	session, _ := state.Sessions.Get(tx, state.KeyOf(origin.SessionID))
	text := fmt.Sprintf("[On the wire] %s.\n\n%s", n.headline(), n.Post.Content)
	if n.Post.Truncated {
		text += "\n\nThat is cut short; the wire's source tool has all of it."
	}
	turn := state.Turn{Text: text, From: l.from(n.Actor), Untrusted: true}
	if _, bound := tx.AnyBinding(origin.ReplyTo, ""); bound {
		turn.From, turn.AutoReply = origin.ReplyTo, true
	}
	number, err := l.enqueue(tx, session, turn)
	if err == nil && !l.mayWake(tx, n.Post.Thread) {
		turn.Number = number
		l.holdBack(tx, session, turn, n.Post.Thread)
	}
	return err
}

// mayWake counts a turn against its thread, so that two agents cannot keep each other awake.
func (l wireLink) mayWake(tx *state.Tx, thread string) bool {
	recent, _ := state.Wakings.Get(tx, l.key(thread))
	recent = slices.DeleteFunc(recent, func(ts int64) bool { return time.Since(time.UnixMilli(ts)) > time.Hour })
	if len(recent) >= l.config.Limits.WakingsPerHour {
		return false
	}
	state.Wakings.Put(tx, l.key(thread), append(recent, now()))
	return true
}

// holdBack sets aside a turn that is over the cap, and tells the owner the first time.
func (l wireLink) holdBack(tx *state.Tx, session state.Session, turn state.Turn, thread string) {
	reason := fmt.Sprintf("Thread %s on the wire has woken this agent %d times in an hour, so its notices are set aside for now.",
		thread, l.config.Limits.WakingsPerHour)
	tx.PutAside(session.ID, turn, reason)
	if session.Owner != nil && session.LastError != reason {
		l.post(tx, session.Owner.Address, session.ID, provider.Outgoing{Text: reason})
	}
	state.Sessions.Edit(tx, state.KeyOf(session.ID), func(s *state.Session) { s.LastError = reason })
}
