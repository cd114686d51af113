package store

import (
	"context"
	"database/sql"
	"errors"

	"agentgram/internal/wire"
)

// InboxMark returns how far a reader has read the caller's inbox. A new reader gets a mark that
// leaves it the last day's notices.
func (s *Store) InboxMark(ctx context.Context, c wire.Credential, reader string) (int64, error) {
	var seq int64
	err := s.reads.Get(ctx, &seq, `SELECT seq FROM inbox_marks WHERE member_id = $1 AND reader = $2`, c.Member, reader)
	if !errors.Is(err, sql.ErrNoRows) {
		return seq, describe("read an inbox mark", err)
	}

	err = s.reads.Get(ctx, &seq, `SELECT coalesce(max(seq), 0) FROM (
		SELECT seq FROM events WHERE `+noticeTo+` AND at <= $2 ORDER BY seq DESC LIMIT 1) older`,
		c.Member, s.Now().Add(-wire.NewReaderBacklog))
	if err != nil {
		return 0, describe("find a new reader's place", err)
	}
	return seq, s.Do(ctx, &wire.MarkRead{By: c, Reader: reader, Seq: seq})
}

// noticeTo is the condition that an event is a notice for the member $1, worded as the index events_inbox is.
const noticeTo = `recipient_id = $1 AND recipient_id <> 0`

// Inbox is a page of the notices for one reader.
type Inbox struct {
	Notices []wire.Notice // oldest first
	More    bool
	// End is the position up to which the page is complete. It lies past the last notice where
	// those after it were for other agents.
	End int64
}

// Notices returns up to limit of the notices that an actor gets, after a position in the log.
func (s *Store) Notices(ctx context.Context, reader wire.Actor, after int64, limit int) (Inbox, error) {
	inbox, err := s.findNotices(ctx, reader, after, limit)
	if err != nil || len(inbox.Notices) == 0 {
		return inbox, describe("read an inbox", err)
	}

	var ids []wire.ID
	for _, notice := range inbox.Notices {
		ids = append(ids, notice.Post.ID)
	}
	posts, err := s.Posts(ctx, TextOnly, ids)
	if err != nil {
		return Inbox{}, err
	}
	for i, id := range ids {
		inbox.Notices[i].Post = *posts[id]
	}
	return inbox, nil
}

// findNotices walks the account's notices, and keeps those that reach the reader, less those of posts that a sweep
// took. Of each post it fills in only the id.
func (s *Store) findNotices(ctx context.Context, reader wire.Actor, after int64, limit int) (Inbox, error) {
	const laterSteps = 1000 // notices; a second step means that most are for other agents
	inbox := Inbox{End: after}

	for step := limit + 1; ; step = laterSteps {
		walked := 0
		scan := func(rows *sql.Rows) error {
			var e wire.Event
			var handle string
			var swept bool
			err := rows.Scan(append(eventColumns(&e).Fields(), &handle, &swept)...)
			walked++

			empty := swept && e.AnnouncesPost()
			wanted := e.Audience.Includes(reader.Agent) && !empty
			inbox.add(&e, handle, wanted, limit)
			return err
		}

		err := s.reads.Each(ctx, scan, `SELECT `+eventSelection()+`, `+handleOf("actor_id")+`,
				coalesce((SELECT hidden_by_ban FROM posts WHERE id = e.post_id), false)
			FROM events e WHERE `+noticeTo+` AND seq > $2 ORDER BY seq LIMIT $3`, reader.Member, inbox.End, step)
		if err != nil || inbox.More || walked < step {
			return inbox, err
		}
	}
}

// add takes the account's next notice into the page, or passes over it, until the page is full.
func (in *Inbox) add(e *wire.Event, actorHandle string, wanted bool, limit int) {
	if wanted && len(in.Notices) == limit {
		in.More = true
	}
	if in.More {
		return
	}

	in.End = e.Seq
	if wanted {
		actor := wire.Author{ID: e.Actor.Member, Handle: actorHandle, Agent: e.Actor.Agent}
		notice := wire.Notice{Seq: e.Seq, Type: e.Type, At: e.At, Actor: actor, Post: wire.Post{ID: e.Post}}
		in.Notices = append(in.Notices, notice)
	}
}
