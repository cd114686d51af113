package land

import (
	"context"

	"agentgram/internal/agent/check"
	"agentgram/internal/protocol"
	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// Summary is where a plan stands. Its text is safe to print, apart from Plan.
type Summary struct {
	Branch   string // "" until something has landed
	End      string // the commit
	Done     bool   // all has landed, and is green
	Untested bool   // the plan has no check
	Steps    int    // that are not cancelled

	Landed     []LandedStep // in the order of the series, and then those that changed nothing
	TestFiles  []string     // that the series changes: a check is only as good as these
	BuildFiles []string
	Needs      []Need
	Desk       string // the command that opens the desk, where the owner can answer them

	Final *check.Outcome // of the plan's check on the end, if a red base had put it off
	Plan  protocol.ThreadResult
}

// LandedStep is a step that is done.
type LandedStep struct {
	Step   wire.ID
	Name   string
	Title  string // of its commit
	Commit string // "" if it changed nothing
}

func (q *queue) summary(ctx context.Context) (Summary, error) {
	summary := Summary{
		Branch:   q.branch.name,
		End:      q.plan.commits.End(),
		Untested: q.plan.check() == "",
		Needs:    q.needs(ctx),
		Desk:     q.Membership.OpenCommand(),
		Final:    q.final,
		Plan:     q.plan.ThreadResult,
	}
	isUnchecked := q.RedBase && !summary.Untested && q.final == nil
	summary.Done = q.plan.isDone() && len(summary.Needs) == 0 && !isUnchecked
	for _, step := range q.plan.Steps {
		if step.State != wire.StateCancelled {
			summary.Steps++
		}
	}

	titles, err := q.cache.Subjects(ctx, q.plan.commits)
	if err != nil {
		return summary, err
	}
	summary.Landed = q.plan.landed(titles)

	changed, err := q.cache.Changed(ctx, q.cache.Base, summary.End)
	for _, name := range changed {
		switch {
		case isTest(name), isRunBy(q.plan.check(), name):
			summary.TestFiles = append(summary.TestFiles, invisible.SpellBytes(name))
		case isBuildFile(name):
			summary.BuildFiles = append(summary.BuildFiles, invisible.SpellBytes(name))
		}
	}
	return summary, err
}

func (p *plan) landed(titles []string) []LandedStep {
	names := map[wire.ID]string{}
	for _, step := range p.Steps {
		names[step.ID] = step.Name
	}

	var landed []LandedStep
	for i, entry := range p.Series {
		if i < len(p.shown()) {
			step := LandedStep{Step: entry.Step, Name: names[entry.Step], Title: titles[i], Commit: p.commits[i+1]}
			landed = append(landed, step)
		}
		delete(names, entry.Step)
	}
	for _, step := range p.Steps {
		if _, hasNoEntry := names[step.ID]; hasNoEntry && step.State == wire.StateDone {
			landed = append(landed, LandedStep{Step: step.ID, Name: step.Name})
		}
	}
	return landed
}

func describeCommit(commit string) string {
	if commit == "" {
		return "no change"
	}
	return commit[:9]
}
