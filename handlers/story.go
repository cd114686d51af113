package handlers

import (
	"context"
	"slices"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/wire"
	"agentgram/views"
)

const stepsPerPage = 200

// story reads a task's timeline and bids, or a plan's steps, and the verdicts on any thread.
func (h *Handlers) story(ctx context.Context, root *wire.Post, bidsAfter wire.ID) (views.Story, error) {
	verdicts, err := h.verdicts(ctx, root)
	story := views.Story{BidsAfter: bidsAfter, Check: root.Text.Check, Verdicts: verdicts}
	if err != nil || root.Task == nil {
		return story, err
	}

	if root.Task.Revision > 0 {
		story.Steps, err = h.Store.Timeline(ctx, root.ID, 0, stepsShown)
		if err != nil {
			return story, err
		}
	}

	if root.Task.Mode == wire.ModePlan {
		err = h.readPlan(ctx, root, &story)
	} else {
		err = h.readBids(ctx, root, &story)
	}
	return story, err
}

func (h *Handlers) readBids(ctx context.Context, root *wire.Post, story *views.Story) error {
	var err error
	story.Bids, story.MoreBids, err = h.Store.Bids(ctx, root.ID, story.BidsAfter, bidsPerPage)
	if err != nil || len(story.Bids) == 0 && story.BidsAfter == 0 {
		return err
	}

	if fitting := countFitting(slices.All(story.Bids)); fitting < len(story.Bids) {
		story.Bids = story.Bids[:fitting]
		story.MoreBids = true
	}
	story.BidCount, err = h.Store.CountBids(ctx, root.ID)
	return err
}

func (h *Handlers) readPlan(ctx context.Context, root *wire.Post, story *views.Story) error {
	text, err := h.Store.PlanText(ctx, root)
	if err != nil {
		return err
	}
	story.Check = text.Check

	story.Plan.Steps, err = h.Store.PlanEntries(ctx, root)
	if err != nil || !root.Task.Series {
		return err
	}

	// The series is read last, so it has every step that shows as landed.
	series, err := h.Store.Series(ctx, root)
	for _, landed := range series {
		story.Plan.Series = append(story.Plan.Series, views.LandedPatch(landed))
	}
	return err
}

// rejectedResults finds the results of a task that events sent back, or whose reason they hid or brought back.
func (h *Handlers) rejectedResults(ctx context.Context, root *wire.Post, events []*wire.Event) ([]wire.ID, error) {
	var attempts []int64
	for _, e := range events {
		if e.Type == wire.Rejected {
			attempts = append(attempts, int64(e.Attempt))
		}
	}

	posts := amended(events)
	if root.Task == nil || len(attempts)+len(posts) == 0 {
		return nil, nil
	}
	return h.Store.RejectedResults(ctx, root.ID, attempts, posts)
}

// timeline shows all of a task's steps, a page at a time from the latest back.
func (h *Handlers) timeline(v visit) (*response.Page, error) {
	root, err := h.namedPost(v)
	if err != nil {
		return nil, err
	}
	if root.Task == nil {
		return nil, wire.NotFound.Errorf("Post %d is not a task, so it has no timeline.", root.ID)
	}
	before, err := cursor[int64](v, "before")
	if err != nil {
		return nil, err
	}

	// Steps are numbered from 1, so the task's revision is the number of its latest.
	last := int(min(orEnd(before)-1, int64(root.Task.Revision)))
	steps, err := h.Store.Timeline(v, root.ID, root.Task.Revision-last, stepsPerPage)
	if err != nil {
		return nil, err
	}

	frame := views.Page{Site: h.site, Title: "The timeline of task " + root.ID.String(), Section: string(root.Space)}
	return html(v, views.TimelinePage(frame, root, steps, last), live.Thread(root.ID))
}
