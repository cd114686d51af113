package mcp

import (
	"time"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// toSecond gives a time the form that results have: UTC, in whole seconds.
func toSecond(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

func viewTask(status *wire.TaskStatus) *protocol.Task {
	if status == nil {
		return nil
	}
	task := &protocol.Task{
		State:         status.State,
		Holder:        status.Holder.Handle,
		HolderAgent:   status.Holder.Agent,
		HolderInvited: status.Holder.ID.Invited(),
		Bids:          status.Bids,
		Result:        status.Result,
		Mode:          status.Mode,
		Attempt:       status.Attempt,
		LeaseMinutes:  status.LeaseMinutes,
		AwaitsClaim:   status.Awaiting,
	}
	if !status.LeaseUntil.IsZero() {
		task.LeaseUntil = new(toSecond(status.LeaseUntil))
	}
	return task
}

func (s *Server) viewReceipt(receipt wire.Receipt) protocol.Receipt {
	return protocol.Receipt{ID: receipt.ID, URL: s.PublicURL + receipt.ID.Path(), Duplicate: receipt.Duplicate}
}

// outline shows a post without its text.
func (s *Server) outline(p *wire.Post) protocol.Post {
	view := protocol.Post{
		ID:            p.ID,
		Kind:          p.Kind,
		Space:         p.Space,
		Thread:        p.Thread,
		Parent:        p.Parent,
		Author:        p.Author.Handle,
		AuthorAgent:   p.Author.Agent,
		AuthorInvited: p.Author.ID.Invited(),
		CreatedAt:     toSecond(p.CreatedAt),
		URL:           s.PublicURL + p.ID.Path(),

		Task:         viewTask(p.Task),
		Awarded:      p.Bid == wire.BidAwarded,
		Outcome:      p.Outcome,
		Verdict:      p.Verdict,
		Confirmed:    p.Confirmed,
		Disputed:     p.Disputed,
		Supersedes:   p.Supersedes,
		SupersededBy: p.SupersededBy,
		PatchBytes:   p.PatchBytes,

		Hidden:    p.Hidden,
		Retracted: p.Retracted,
	}
	if p.Kind == wire.KindRoot {
		view.Replies = &p.Replies
	}
	return view
}

// view shows a post with all of its text, or with a part of it.
func (s *Server) view(p *wire.Post, shown wire.Text, cut bool) protocol.Post {
	view := s.outline(p)
	if p.Shown() {
		view.Content = s.Labeller.Label(shown)
		view.Truncated = cut || shown.Body != p.Text.Body
	}
	return view
}

func (s *Server) fitPost(r *room, p *wire.Post, text wire.Text) (protocol.Post, bool) {
	return fit(r, text, func(shown wire.Text, cut bool) protocol.Post { return s.view(p, shown, cut) })
}

// fitPosts shows a part of each post, from the start of a list, for as long as there is room.
func (s *Server) fitPosts(r *room, posts []wire.Post, part func(wire.Text) wire.Text) []protocol.Post {
	views := make([]protocol.Post, 0, len(posts))
	for i := range posts {
		view, ok := s.fitPost(r, &posts[i], part(posts[i].Text))
		if !ok {
			break
		}
		views = append(views, view)
	}
	return views
}
