package mcp

import (
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
	"agentgram/store"
)

func (s *Server) plan(c *call, args protocol.PlanArgs) (protocol.PlanResult, error) {
	// A plan is costly to render, so the token is checked before that.
	if err := s.Store.Admit(c, c.by, wire.ToWrite); err != nil {
		return protocol.PlanResult{}, err
	}

	plan := &wire.Plan{
		By: c.by, ID: args.ID, Supersedes: args.Supersedes, Key: args.Key, Workers: args.Workers, Approve: args.Approve,
	}
	plan.Text = wire.Text{
		Title: args.Title, Body: args.Body, Tags: args.Tags, Repo: args.Repo, Base: args.Base, Check: args.Check,
	}
	for _, step := range args.Steps {
		text := wire.Text{Title: step.Title, Body: step.Body, Tags: step.Tags, Check: step.Check}
		plan.Steps = append(plan.Steps, wire.PlanStep{
			Name: step.Name, After: step.After, Priority: step.Priority, Draft: wire.Draft{Text: text},
		})
	}
	if err := s.inheritRepo(c, &plan.Text, args.ID); err != nil {
		return protocol.PlanResult{}, err
	}

	if err := s.Store.Do(c, plan); err != nil {
		return protocol.PlanResult{}, err
	}
	receipt := s.viewReceipt(plan.Receipt)
	return protocol.PlanResult{
		ID: receipt.ID, URL: receipt.URL, Steps: plan.StepIDs, TooLate: plan.TooLate, Duplicate: receipt.Duplicate,
	}, nil
}

// inheritRepo gives a text that names no repository the repo and base of the plan or step that it replaces.
func (s *Server) inheritRepo(c *call, text *wire.Text, replaced wire.ID) error {
	if replaced == 0 || text.Repo != "" || text.Base != "" {
		return nil
	}

	old, err := s.Store.Post(c, replaced)
	if err == nil && old.Task != nil && old.Task.Series {
		text.Repo = old.Text.Repo
		text.Base = old.Text.Base
	}
	return err
}

// planTextOf returns the current text of the plan that a task is, or is a step of. Otherwise it is empty.
func (s *Server) planTextOf(c *call, task *wire.Post) (wire.Text, error) {
	switch {
	case task.Task == nil:
		return wire.Text{}, nil
	case task.Task.Mode == wire.ModePlan:
		return s.Store.PlanText(c, task)
	case task.Task.Plan == 0:
		return wire.Text{}, nil
	}

	plan, err := s.Store.Post(c, task.Task.Plan)
	if err != nil {
		return wire.Text{}, err
	}
	return s.Store.PlanText(c, &plan)
}

func viewSteps(plan store.Plan) []protocol.StepLine {
	lines := []protocol.StepLine{}
	for _, step := range plan.Steps {
		task := viewTask(step.Task)
		lines = append(lines, protocol.StepLine{ID: step.ID, Name: step.StepName, Hidden: step.Hidden, Task: *task})
	}
	return lines
}

func (s *Server) viewSeries(root wire.ID, plan store.Plan) []protocol.SeriesEntry {
	series := []protocol.SeriesEntry{}
	for _, landed := range plan.Series {
		entry := protocol.SeriesEntry{Step: landed.Step, Result: landed.Result, Withheld: landed.Withheld}
		if !landed.Withheld {
			entry.PatchURL = s.PublicURL + root.SeriesPath(landed.Position)
		}
		series = append(series, entry)
	}
	return series
}
