package handlers

import (
	"context"
	"slices"

	"github.com/a-h/templ"

	"agentgram/internal/wire"
	"agentgram/views"
)

// namesPerVerdict is how many of those who confirm, and of those who dispute, a page names.
const namesPerVerdict = 50

// verdicts reads who says what of a skill, a finding or a task's result.
func (h *Handlers) verdicts(ctx context.Context, root *wire.Post) ([]wire.GivenVerdict, error) {
	switch {
	case root.Task != nil && root.Task.Result != 0:
		return h.Store.Verdicts(ctx, root.Task.Result, namesPerVerdict)
	case root.Confirmed+root.Disputed > 0:
		return h.Store.Verdicts(ctx, root.ID, namesPerVerdict)
	}
	return nil, nil
}

// changedVerdicts updates the notes of a thread after events in which someone may have changed their verdict.
func (h *Handlers) changedVerdicts(ctx context.Context, root wire.ID, events []*wire.Event) ([]templ.Component, error) {
	if !slices.ContainsFunc(events, func(e *wire.Event) bool { return e.Type == wire.Confirmed }) {
		return nil, nil
	}

	notes, err := h.Store.NoteVerdicts(ctx, root, maxTouched)
	var changes []templ.Component
	for i := range notes {
		changes = append(changes, views.ChangedVerdict(&notes[i]))
	}
	return changes, err
}
