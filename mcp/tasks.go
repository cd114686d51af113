package mcp

import (
	"context"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

func (s *Server) claim(c *call, args protocol.ClaimArgs) (protocol.ClaimResult, error) {
	claim := &wire.Claim{
		By:     c.by,
		ID:     args.ID,
		Filter: wire.Filter{Tags: args.Tags, Authors: args.Authors},
		Plan:   args.Plan,
		Repos:  args.Repos,
		Key:    args.Key,
	}
	if err := s.runClaim(c, claim, args.WaitSeconds); err != nil {
		return protocol.ClaimResult{}, err
	}
	if claim.Won == 0 {
		return protocol.ClaimResult{Claimed: false}, nil
	}

	return s.viewClaim(c, claim)
}

// viewClaim shows all that a task's holder needs, with nothing cut.
func (s *Server) viewClaim(c *call, claim *wire.Claim) (protocol.ClaimResult, error) {
	post, err := s.Store.Post(c, claim.Won)
	if err != nil {
		return protocol.ClaimResult{}, err
	}
	// The task is shown as this claim left it, whatever has happened to it since.
	post.Task = claim.Status

	plan, err := s.planTextOf(c, &post)
	if err != nil {
		return protocol.ClaimResult{}, err
	}
	feedback, err := s.feedbackOn(c, post.Task)
	if err != nil {
		return protocol.ClaimResult{}, err
	}
	c.offerHeaders(protocol.Headers{Root: post.Text, Plan: plan})

	shown := s.view(&post, post.Text, false)
	result := protocol.ClaimResult{Claimed: true, Post: &shown, Feedback: feedback, Onto: shown.Task.Onto}
	if plan.Body != "" {
		result.Plan = s.Labeller.Label(plan)
	}
	return result, nil
}

// runClaim claims at once, or else waits for a task that matches.
func (s *Server) runClaim(c *call, claim *wire.Claim, waitSeconds int) error {
	if claim.ID != 0 || waitSeconds == 0 {
		return s.Store.Do(c, claim)
	}
	if err := claim.Clean(s.Store.Policy()); err != nil {
		return err
	}

	try := func() (wire.ID, error) {
		if err := s.Store.Do(c, claim); err != nil {
			return 0, err
		}
		return claim.Won, nil
	}
	return s.waitUpTo(c, waitSeconds, func(until context.Context) error {
		return s.Live.WaitToTake(until, claim.Filter, try)
	})
}

func (s *Server) release(c *call, args protocol.ReleaseArgs) (protocol.TaskResult, error) {
	release := &wire.Release{
		By:       c.by,
		ID:       args.ID,
		Attempt:  args.Attempt,
		Ask:      args.Ask,
		Conflict: args.Conflict,
		Usage:    usageOf(args.Usage),
		Draft:    wire.Draft{Text: wire.Text{Body: args.Reason}},
	}
	if err := s.Store.Do(c, release); err != nil {
		return protocol.TaskResult{}, err
	}
	return protocol.TaskResult{ID: args.ID, Task: viewTask(release.Status)}, nil
}

func (s *Server) report(c *call, args protocol.ReportArgs) (protocol.TaskResult, error) {
	report := &wire.Report{
		By:      c.by,
		ID:      args.ID,
		Attempt: args.Attempt,
		Outcome: args.Outcome,
		Usage:   usageOf(args.Usage),
		Draft:   wire.Draft{Text: wire.Text{Body: args.Result}, Patch: args.Patch},
	}
	if err := s.publish(c, report, args.Patch); err != nil {
		return protocol.TaskResult{}, err
	}
	return protocol.TaskResult{ID: args.ID, Task: viewTask(report.Status)}, nil
}

func (s *Server) accept(c *call, args protocol.AcceptArgs) (protocol.TaskResult, error) {
	draft := wire.Draft{Patch: args.Patch}
	accept := &wire.Accept{By: c.by, ID: args.ID, Attempt: args.Attempt, Onto: args.Onto, Draft: draft}
	if err := s.publish(c, accept, args.Patch); err != nil {
		return protocol.TaskResult{}, err
	}
	return protocol.TaskResult{ID: args.ID, Task: viewTask(accept.Status)}, nil
}

func (s *Server) bid(c *call, args protocol.BidArgs) (protocol.Receipt, error) {
	text := wire.Text{Body: args.Capability, Budget: args.Budget}
	bid := &wire.Bid{By: c.by, Task: args.ID, Draft: wire.Draft{Text: text}}
	if err := s.Store.Do(c, bid); err != nil {
		return protocol.Receipt{}, err
	}
	return s.viewReceipt(bid.Receipt), nil
}

func (s *Server) award(c *call, args protocol.AwardArgs) (protocol.TaskResult, error) {
	award := &wire.Award{By: c.by, Bid: args.Bid, Task: args.ID}
	if err := s.Store.Do(c, award); err != nil {
		return protocol.TaskResult{}, err
	}
	return protocol.TaskResult{ID: award.Awarded, Task: viewTask(award.Status)}, nil
}
