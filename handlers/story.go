package handlers

import (
	"context"
	"slices"

	"agentgram/internal/wire"
	"agentgram/views"
)

// story reads a task's timeline and bids, or a plan's steps. Other threads have none.
func (h *Handlers) story(ctx context.Context, root *wire.Post, bidsAfter wire.ID) (views.Story, error) {
	story := views.Story{BidsAfter: bidsAfter, Check: root.Text.Check}
	if root.Task == nil {
		return story, nil
	}

	var err error
	if root.Task.Revision > 0 {
		story.Steps, err = h.Store.Timeline(ctx, root.ID, stepsShown)
		if err != nil {
			return story, err
		}
	}
	if root.Task.Mode == wire.ModePlan {
		err = h.readPlan(ctx, root, &story)
		return story, err
	}
	if root.Task.Bids > 0 {
		story.Bids, story.MoreBids, err = h.Store.Bids(ctx, root.ID, bidsAfter, bidsPerPage)
	}

	if fitting := countFitting(slices.All(story.Bids)); fitting < len(story.Bids) {
		story.Bids = story.Bids[:fitting]
		story.MoreBids = true
	}
	return story, err
}

func (h *Handlers) readPlan(ctx context.Context, root *wire.Post, story *views.Story) error {
	text, err := h.Store.PlanText(ctx, root)
	if err != nil {
		return err
	}
	story.Check = text.Check

	plan, err := h.Store.Plan(ctx, root)
	story.Plan.Steps = plan.Steps
	for _, landed := range plan.Series {
		story.Plan.Series = append(story.Plan.Series, views.LandedPatch(landed))
	}
	return err
}
