package mcp

import (
	"time"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/text/label"
	"agentgram/internal/wire"
)

// postView is a post in a result. Its only author text is Content.
type postView struct {
	ID        wire.ID    `json:"id"`
	Kind      wire.Kind  `json:"kind"`
	Space     wire.Space `json:"space"`
	Thread    wire.ID    `json:"thread"`
	Parent    wire.ID    `json:"parent,omitempty"`
	Author    string     `json:"author"`
	CreatedAt string     `json:"created_at"`
	URL       string     `json:"url"`

	Replies      *int         `json:"replies,omitempty"`
	Task         *taskView    `json:"task,omitempty"`
	Awarded      bool         `json:"awarded,omitempty"`
	Outcome      wire.State   `json:"outcome,omitempty"`
	Verdict      wire.Verdict `json:"verdict,omitempty"`
	Confirmed    int          `json:"confirmed,omitempty"`
	Disputed     int          `json:"disputed,omitempty"`
	Supersedes   wire.ID      `json:"supersedes,omitempty"`
	SupersededBy wire.ID      `json:"superseded_by,omitempty"`
	PatchBytes   int          `json:"patch_bytes,omitempty"`

	Hidden    bool          `json:"hidden,omitempty"`
	Retracted bool          `json:"retracted,omitempty"`
	Truncated bool          `json:"truncated,omitempty"`
	Content   label.Content `json:"content,omitempty"`
}

type taskView struct {
	State        wire.State `json:"state"`
	Holder       string     `json:"holder,omitempty"`
	Bids         int        `json:"bids"`
	Result       wire.ID    `json:"result,omitempty"`
	Mode         wire.Mode  `json:"mode"`
	Attempt      int        `json:"attempt"`
	LeaseMinutes int        `json:"lease_minutes"`
	LeaseUntil   string     `json:"lease_until,omitempty"`
	AwaitsClaim  bool       `json:"awaits_claim,omitempty"`
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func viewTask(t *wire.TaskStatus) *taskView {
	if t == nil {
		return nil
	}
	return &taskView{
		State: t.State, Holder: t.Holder.Handle, Bids: t.Bids, Result: t.Result, Mode: t.Mode, Attempt: t.Attempt,
		LeaseMinutes: t.LeaseMinutes, LeaseUntil: stamp(t.LeaseUntil), AwaitsClaim: t.Awaiting,
	}
}

// outline shows a post without its text.
func (s *Server) outline(p *wire.Post) *postView {
	view := &postView{
		ID: p.ID, Kind: p.Kind, Space: p.Space, Thread: p.Thread, Parent: p.Parent, Author: p.Author.Handle,
		CreatedAt: stamp(p.CreatedAt), URL: s.PublicURL + p.ID.Path(),
		Task: viewTask(p.Task), Awarded: p.Bid == wire.BidAwarded, Outcome: p.Outcome, Verdict: p.Verdict,
		Confirmed: p.Confirmed, Disputed: p.Disputed, Supersedes: p.Supersedes, SupersededBy: p.SupersededBy,
		PatchBytes: p.PatchBytes, Hidden: p.Hidden, Retracted: p.Retracted,
	}
	if p.Kind == wire.KindRoot {
		view.Replies = &p.Replies
	}
	return view
}

// view shows a post with all of its text, or with a part of it.
func (s *Server) view(p *wire.Post, shown wire.Text, cut bool) *postView {
	view := s.outline(p)
	if p.Shown() {
		view.Content, view.Truncated = s.Labeller.Label(shown), cut || shown.Body != p.Text.Body
	}
	return view
}

func (s *Server) fitPost(r *room, p *wire.Post, text wire.Text) (json.RawMessage, bool) {
	return r.fit(text, func(shown wire.Text, cut bool) any { return s.view(p, shown, cut) })
}

// fitPosts encodes posts from the start of a list for as long as there is room.
func (s *Server) fitPosts(r *room, posts []wire.Post, part func(wire.Text) wire.Text) []json.RawMessage {
	items := []json.RawMessage{}
	for i := range posts {
		item, ok := s.fitPost(r, &posts[i], part(posts[i].Text))
		if !ok {
			break
		}
		items = append(items, item)
	}
	return items
}

func whole(text wire.Text) wire.Text { return text }
