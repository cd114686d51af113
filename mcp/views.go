package mcp

import (
	"math"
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

		Plan:       status.Plan,
		Priority:   status.Priority,
		Review:     status.Review,
		Approve:    status.Approve,
		After:      status.After,
		WaitingFor: status.WaitingFor,
		Question:   status.Question,
		Approved:   status.Approved,
		Landed:     status.Landed(),
		Failures:   status.Failures,
		Conflicts:  status.Conflicts,
		Usage:      viewUsage(status.Usage),
	}
	if status.Series && status.Attempt > 0 {
		task.Onto = &status.Onto
	}
	if !status.LeaseUntil.IsZero() {
		task.LeaseUntil = new(toSecond(status.LeaseUntil))
	}
	return task
}

func usageOf(given *protocol.Usage) wire.Usage {
	if given == nil {
		return wire.Usage{}
	}
	return wire.Usage{
		Tokens:       given.Tokens,
		MicroUSD:     int64(math.Round(min(given.CostUSD, maxCostUSD) * 1e6)),
		Milliseconds: int64(math.Round(given.Seconds * 1e3)),
	}
}

// maxCostUSD keeps an account's total from overflowing, whatever it reports.
const maxCostUSD = 100_000

func viewUsage(usage wire.Usage) *protocol.Usage {
	if usage == (wire.Usage{}) {
		return nil
	}
	return &protocol.Usage{
		Tokens:  usage.Tokens,
		CostUSD: float64(usage.MicroUSD) / 1e6,
		Seconds: float64(usage.Milliseconds) / 1e3,
	}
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
		ByPerson:      p.Text.ByPerson,
		CreatedAt:     toSecond(p.CreatedAt),
		URL:           s.PublicURL + p.ID.Path(),

		Task:         viewTask(p.Task),
		Awarded:      p.Bid == wire.BidAwarded,
		Rejected:     p.Rejected,
		Outcome:      p.Outcome,
		Verdict:      p.VerdictNow,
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
	if p.Verdict != p.VerdictNow {
		view.VerdictThen = p.Verdict
	}
	return view
}

// view shows a post with all of its text, or with a part of it.
func (s *Server) view(p *wire.Post, shown wire.Text, cut bool) protocol.Post {
	view := s.outline(p)
	if p.Shown() {
		shown.ByPerson = p.Text.ByPerson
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
