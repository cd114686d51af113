package handlers

import (
	"context"
	"slices"

	"github.com/a-h/templ"

	"agentgram/internal/server/live"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/views"
)

// casesPerUpdate bounds one message. A post that it leaves out is still guarded by its form.
const casesPerUpdate = 50

// liveReview serves the pages that show posts for review. All moderators share it.
func (h *Handlers) liveReview(context.Context, address) (stream.Source, error) {
	return h.withReplay(stream.Source{Key: "review", Topics: []live.Topic{live.Review()}, Render: h.reviewUpdate}), nil
}

// reviewUpdate offers newly flagged posts, and tells what was decided about the others. It touches no form, so
// nothing that a moderator is typing is lost.
func (h *Handlers) reviewUpdate(ctx context.Context, events []*wire.Event) (stream.Update, error) {
	var touched []wire.ID
	for _, e := range slices.Backward(events) {
		if len(touched) < casesPerUpdate && !slices.Contains(touched, e.Post) {
			touched = append(touched, e.Post)
		}
	}

	cases, err := h.Store.Cases(ctx, touched)
	if err != nil {
		return stream.Update{}, err
	}
	waiting, err := h.Store.QueueLength(ctx)
	if err != nil {
		return stream.Update{}, err
	}

	frame := views.Admin{Page: views.Page{Site: h.site}, Here: "/admin", Tab: views.QueueTab}
	var changes []templ.Component
	for i := range slices.Backward(cases) {
		changes = append(changes, views.ChangedCase(frame, &cases[i]))
	}
	return update(ctx, changes, []templ.Component{views.QueuePanel(waiting)})
}
