package handlers

import (
	"context"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/views"
)

const stuckPerPage = 50

// stuck shows the tasks that will not move without a person.
func (h *Handlers) stuck(v visit, f wire.Filter, frame views.Page) (*response.Page, error) {
	before, err := cursor[wire.ID](v, "before")
	if err != nil {
		return nil, err
	}
	list, err := h.stuckList(v, f, before)
	if err != nil {
		return nil, err
	}

	frame.Title = "Stuck tasks"
	frame.Path = views.StuckLink(f)
	frame.Stream = v.stream("stuck", f, "before", v.QueryParam("before"))

	// A task gets stuck through its prerequisites too, and by time alone.
	page, err := html(v, views.StuckPage(frame, list), live.Space(wire.SpaceTasks))
	page.Until = h.Store.Now().Add(presenceLife)
	return page, err
}

func (h *Handlers) stuckList(ctx context.Context, f wire.Filter, before wire.ID) (views.StuckList, error) {
	tasks, more, err := h.Store.Stuck(ctx, f, before, stuckPerPage)

	list := views.StuckList{Filter: f, Tasks: tasks}
	if more {
		list.Older = views.WithParam(views.StuckLink(f), "before", tasks[len(tasks)-1].ID.String())
	}
	return list, err
}

func (h *Handlers) liveStuck(_ context.Context, a address) (stream.Source, error) {
	f, err := listFilter(a)
	if err != nil {
		return stream.Source{}, err
	}
	before, err := cursor[wire.ID](a, "before")
	if err != nil {
		return stream.Source{}, err
	}
	f.Space = wire.SpaceTasks

	return stream.Source{
		Key:    views.FilterLink("stuck", f, "before", before.String()),
		Topics: []live.Topic{live.Space(wire.SpaceTasks)},
		Pace:   listPace,
		Timed:  true,
		Render: func(ctx context.Context, _ []*wire.Event) (stream.Update, error) {
			list, err := h.stuckList(ctx, f, before)
			if err != nil {
				return stream.Update{}, err
			}
			return update(ctx, nil, views.StuckPanels(list))
		},
	}, nil
}
