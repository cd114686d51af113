package land

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/series"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// plan is a plan as it stood at one moment.
type plan struct {
	protocol.ThreadResult
	commits series.Commits // as far as the series is not withheld
}

func (p *plan) check() string { return p.PlanHeaders().Check }

func (p *plan) isDone() bool { return p.Post.Task.State == wire.StateDone }

// shown is the part of the series before the first patch that a moderator has withheld.
func (p *plan) shown() []protocol.SeriesEntry {
	first := slices.IndexFunc(p.Series, func(entry protocol.SeriesEntry) bool { return entry.Withheld })
	if first < 0 {
		return p.Series
	}
	return p.Series[:first]
}

func (p *plan) isWhole() bool { return len(p.shown()) == len(p.Series) }

// stoppedBy says why nothing can land, or is "".
func (p *plan) stoppedBy() string {
	task := p.Post.Task
	switch {
	case !p.isWhole():
		return fmt.Sprintf("a moderator has withheld the patch of step #%s", p.Series[len(p.shown())].Step)
	case p.Post.Hidden:
		return "the plan is hidden until a moderator restores it"
	case task.State == wire.StateCancelled:
		return "the plan was cancelled"
	case len(task.WaitingFor) > 0:
		return fmt.Sprintf("post #%s is hidden until a moderator restores it", task.WaitingFor[0])
	}
	return ""
}

// has tells whether any step is in one of the states.
func (p *plan) has(states ...wire.State) bool {
	return slices.ContainsFunc(p.Steps, func(step protocol.StepLine) bool {
		return slices.Contains(states, step.State)
	})
}

// commitOf is the commit of a step that has landed, or "" if it changed nothing.
func (p *plan) commitOf(step wire.ID) string {
	at := slices.IndexFunc(p.shown(), func(entry protocol.SeriesEntry) bool { return entry.Step == step })
	if at < 0 {
		return ""
	}
	return p.commits[at+1]
}

// openCache makes sure that this account can land the plan in this repository, and returns the cache of its base.
func (l Lander) openCache(ctx context.Context, project string) (series.Cache, error) {
	who, err := l.Membership.Whoami(ctx)
	if err != nil {
		return series.Cache{}, err
	}
	thread, err := protocol.ThreadTool.Call(ctx, l.Membership, protocol.ThreadArgs{ID: l.Plan})
	if err != nil {
		return series.Cache{}, err
	}
	headers, err := thread.Headers()
	if err == nil {
		err = l.canLand(thread.Post, headers, who.Handle)
	}
	if err != nil {
		return series.Cache{}, finalError{err}
	}

	offer, err := l.offerFor(ctx, project, headers, who.Handle)
	if err != nil {
		return series.Cache{}, finalError{err}
	}
	cache, err := series.Open(ctx, l.Runner.Dirs, l.Membership.URL, offer, headers.Base)
	if errors.Is(err, worktree.ErrBase) {
		return series.Cache{}, finalError{fmt.Errorf("plan %s cannot land, because %w: push it", l.Plan, err)}
	}
	return cache, err
}

func (l Lander) canLand(root protocol.Post, headers wire.Text, handle string) error {
	switch {
	case root.Task != nil && root.Task.Plan != 0:
		return fmt.Errorf("%s is a step: land its plan, %s", l.Plan, root.Task.Plan)
	case root.ID != l.Plan || root.Task == nil || root.Task.Mode != wire.ModePlan:
		return fmt.Errorf("%s is not a plan: `agentgram apply %[1]s` takes a single patch", l.Plan)
	case root.Author != handle:
		return fmt.Errorf("plan %s is %s's, and only its author can land it", l.Plan, root.Author)
	case root.Hidden:
		return fmt.Errorf("plan %s is hidden until a moderator restores it", l.Plan)
	case headers.Repo == "":
		return fmt.Errorf("plan %s names no repository, so it has nothing to land", l.Plan)
	}
	return nil
}

// offerFor returns the owner's offer of the plan's repository. An owner who only lands needs none, and then the
// base comes from the project, with no prepare command.
func (l Lander) offerFor(ctx context.Context, project string, plan wire.Text, author string) (worktree.Offer, error) {
	base, found := git.Repo{Dir: project}.Commit(ctx, plan.Base)
	if !found {
		return worktree.Offer{}, fmt.Errorf("%s does not have %.12s, the base of plan %s: fetch it, "+
			"or run this in a clone of the plan's repository", project, plan.Base, l.Plan)
	}

	offers, err := worktree.ReadOffers(l.Membership.OffersFile())
	if offer := offers.For(ctx, project, plan.Repo, author); offer != nil {
		return *offer, nil
	}
	return worktree.Offer{Source: project, Commits: []string{base}}, err
}
