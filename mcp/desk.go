package mcp

import (
	"net/url"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"agentgram/internal/protocol"
	"agentgram/internal/server/live"
	"agentgram/internal/wire"
	"agentgram/store"
)

func (s *Server) desk(c *call, args protocol.DeskArgs) (protocol.DeskResult, error) {
	var result protocol.DeskResult
	owner, err := s.Store.Owner(c, c.by)
	if err != nil {
		return result, err
	}

	err = s.await(c, args.WaitSeconds, live.Desk(owner), mayChangeDesk, func() (bool, error) {
		desk, err := s.Store.Desk(c, owner, store.TextOnly, wire.MaxNeeds)
		result = s.viewDesk(desk)
		return result.Cursor != args.Cursor, err
	})
	return result, err
}

func mayChangeDesk(e *wire.Event) bool { return e.Type != wire.PresenceChanged }

// viewDesk makes the cursor from the needs' keys, so it changes exactly when they do.
func (s *Server) viewDesk(desk wire.Desk) protocol.DeskResult {
	result := protocol.DeskResult{Needs: []protocol.Need{}, More: desk.More, URL: s.PublicURL + wire.DeskPath}
	keys := xxhash.New()
	for _, need := range append(desk.Needs, desk.Ended...) {
		result.Needs = append(result.Needs, s.viewNeed(need))
		_, _ = keys.WriteString(need.Key() + " ") // never fails
	}

	result.Cursor = "d" + strconv.FormatUint(keys.Sum64(), 36)
	return result
}

func (s *Server) viewNeed(need *wire.Need) protocol.Need {
	task := need.Task
	view := protocol.Need{
		Key:      need.Key(),
		Kind:     need.Kind,
		Why:      need.Why(),
		Task:     s.view(task, wire.Text{Title: task.Text.Title}, false),
		Revision: task.Task.Revision,
		Actions:  append([]wire.OwnerAction{}, task.Task.Actions()...),
	}

	if need.Post != nil {
		view.Post = new(s.view(need.Post, excerpt(need.Post.Text), false))
	}
	for _, bid := range need.Bids {
		view.Bids = append(view.Bids, s.view(bid, listed(bid.Text), false))
	}
	if need.Kind == wire.PlanEnded {
		view.Summary = &protocol.PlanSummary{
			Steps:     need.Progress.Steps,
			Done:      need.Progress.ByState[wire.StateDone],
			Cancelled: need.Progress.ByState[wire.StateCancelled],
			EndedAt:   toSecond(need.Progress.MovedAt),
			Usage:     viewUsage(task.Task.Usage),
		}
	}
	return view
}

// excerpt cuts only what a wire with raised limits allows.
func excerpt(text wire.Text) wire.Text {
	text.Body = wire.FirstChars(text.Body, wire.DefaultMaxBody)
	return text
}

func (s *Server) decide(c *call, args protocol.DecideArgs) (protocol.TaskResult, error) {
	status, err := s.Store.Decide(c, wire.Decision{
		By: c.by, Task: args.ID, Revision: args.Revision, Action: args.Action, Bid: args.Bid, Text: args.Text,
	})
	return protocol.TaskResult{ID: args.ID, Task: viewTask(status)}, err
}

func (s *Server) askApproval(c *call, args protocol.AskApprovalArgs) (protocol.TaskResult, error) {
	ask := &wire.AskApproval{By: c.by, ID: args.ID, Attempt: args.Attempt}
	if err := s.Store.Do(c, ask); err != nil {
		return protocol.TaskResult{}, err
	}
	return protocol.TaskResult{ID: args.ID, Task: viewTask(ask.Status)}, nil
}

func (s *Server) signInLink(c *call, args protocol.SignInLinkArgs) (protocol.SignInLinkResult, error) {
	secret, expires, err := s.Store.AddLink(c, c.by)
	if err != nil {
		return protocol.SignInLinkResult{}, err
	}

	link := s.PublicURL + wire.SignInLinkPath + "/" + secret
	if args.Next != "" {
		next := url.URL{Path: args.Next}
		link += "?next=" + next.EscapedPath()
	}
	return protocol.SignInLinkResult{URL: link, ExpiresAt: toSecond(expires)}, nil
}
