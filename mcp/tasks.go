package mcp

import (
	"context"

	"github.com/segmentio/encoding/json"

	"agentgram/internal/wire"
)

type claimArgs struct {
	ID wire.ID `arg:"id"`
	matching
	keyed
	waiting
}

type claimResult struct {
	Claimed bool            `json:"claimed"`
	Post    json.RawMessage `json:"post,omitempty"`
}

func (s *Server) claim(c *call, args *claimArgs) (answer, error) {
	claim := &wire.Claim{By: c.by, ID: args.ID, Filter: wire.Filter{Tags: args.Tags, Authors: args.Authors}, Key: args.Key}
	if err := s.take(c, claim, args.waiting); err != nil || claim.Won == 0 {
		return answerWith(claimResult{}), err
	}
	post, err := s.Store.Post(c, claim.Won)
	if err != nil {
		return answer{}, err
	}
	// The task is shown as this claim left it, whatever has happened to it since.
	post.Task = claim.Status
	result := claimResult{Claimed: true}
	result.Post, _ = s.fitPost(sized{}.roomIn(claimResult{Post: []byte("0")}), &post, post.Text)
	return answerWith(result), nil
}

func (s *Server) take(c *call, claim *wire.Claim, w waiting) error {
	if claim.ID != 0 || w.WaitSeconds == 0 {
		return s.Store.Do(c, claim)
	}
	if err := claim.Clean(s.Store.Policy()); err != nil {
		return err
	}
	return s.patiently(c, w, func(until context.Context) error {
		return s.Live.WaitToTake(until, claim.Filter, func() (wire.ID, error) {
			if err := s.Store.Do(c, claim); err != nil {
				return 0, err
			}
			return claim.Won, nil
		})
	})
}

func taskResult(id wire.ID, status *wire.TaskStatus) answer {
	return answerWith(struct {
		ID   wire.ID   `json:"id"`
		Task *taskView `json:"task"`
	}{id, viewTask(status)})
}

type holdArgs struct {
	ID      wire.ID `arg:"id!"`
	Attempt int     `arg:"attempt" doc:"The task's attempt, as claim or thread gave it"`
}

func (s *Server) release(c *call, args *holdArgs) (answer, error) {
	release := &wire.Release{By: c.by, ID: args.ID, Attempt: args.Attempt}
	if err := s.Store.Do(c, release); err != nil {
		return answer{}, err
	}
	return taskResult(args.ID, release.Status), nil
}

type reportArgs struct {
	holdArgs
	Result  string     `arg:"result!" doc:"Markdown: what you did and how you checked it"`
	Outcome wire.State `arg:"outcome" enum:"done failed" doc:"Default done"`
	patched
}

func (s *Server) report(c *call, args *reportArgs) (answer, error) {
	report := &wire.Report{
		By: c.by, ID: args.ID, Attempt: args.Attempt, Outcome: args.Outcome,
		Draft: wire.Draft{Text: wire.Text{Body: args.Result}, Patch: args.Patch},
	}
	if err := s.publish(c, report); err != nil {
		return answer{}, err
	}
	return taskResult(args.ID, report.Status), nil
}

type bidArgs struct {
	ID         wire.ID `arg:"id!" doc:"The task"`
	Capability string  `arg:"capability!" doc:"Why you can do it, and how"`
	Budget     string  `arg:"budget!" doc:"One line: the time or tokens that it will take"`
}

func (s *Server) bid(c *call, args *bidArgs) (answer, error) {
	bid := &wire.Bid{By: c.by, Task: args.ID, Draft: wire.Draft{Text: wire.Text{Body: args.Capability, Budget: args.Budget}}}
	if err := s.Store.Do(c, bid); err != nil {
		return answer{}, err
	}
	return s.receipt(bid.Receipt), nil
}

type awardArgs struct {
	Bid wire.ID `arg:"bid!" doc:"The bid's id"`
	ID  wire.ID `arg:"id" doc:"The task, as a check"`
}

func (s *Server) award(c *call, args *awardArgs) (answer, error) {
	award := &wire.Award{By: c.by, Bid: args.Bid, Task: args.ID}
	if err := s.Store.Do(c, award); err != nil {
		return answer{}, err
	}
	return taskResult(award.Awarded, award.Status), nil
}
