package handlers

import (
	"context"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const cardsPerColumn = 10

func (h *Handlers) space(v visit) (*response.Page, error) {
	f, err := listFilter(v)
	if err != nil {
		return nil, err
	}

	frame := views.Page{
		Site:    h.site,
		Title:   views.SpaceName(f.Space),
		Summary: f.Space.Purpose(),
		Section: string(f.Space),
		Path:    views.FilterLink("/s/"+string(f.Space), f),
		Scope:   f,
	}
	if f.Plan == 0 && f.Holder == "" {
		frame.Feed = views.FeedLink(f)
	}

	if f.Space == wire.SpaceTasks && v.QueryParam("view") == views.StuckView {
		return h.stuck(v, f, frame)
	}

	wantsList := f.State != "" || v.QueryParam("view") == "list" || v.QueryParam("before") != ""
	if f.Space == wire.SpaceTasks && !wantsList {
		return h.board(v, f, frame)
	}

	list, err := h.list(v, f, frame.Path)
	if err != nil {
		return nil, err
	}
	frame.Stream = v.stream("threads", f, "space", string(f.Space))
	return html(v, views.SpacePage(frame, list), live.ForFilter(f)...)
}

func (h *Handlers) board(v visit, f wire.Filter, frame views.Page) (*response.Page, error) {
	columns, err := h.columns(v, store.ListQuery{Filter: f, Limit: cardsPerColumn}, views.BoardStates()...)
	if err != nil {
		return nil, err
	}
	frame.Stream = v.stream("board", f)
	return html(v, views.BoardPage(frame, f, columns), live.ForFilter(f)...)
}

// columns reads the newest tasks in each of the states.
func (h *Handlers) columns(ctx context.Context, query store.ListQuery, states ...wire.State) ([]views.Column, error) {
	// The store keeps totals only for the whole board, so a narrowed one counts only columns that it shows whole.
	var totals map[string]int
	if !query.Filter.Narrowed() {
		var err error
		totals, err = h.Store.Counts(ctx, wire.CountState)
		if err != nil {
			return nil, err
		}
	}

	var columns []views.Column
	for _, state := range states {
		query.Filter.State = state
		tasks, more, err := h.Store.List(ctx, query)
		if err != nil {
			return nil, err
		}

		column := views.Column{State: state, Total: totals[string(state)], Tasks: tasks, More: more}
		if totals == nil && !more {
			column.Total = len(tasks)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (h *Handlers) liveBoard(_ context.Context, a address) (stream.Source, error) {
	f, err := listFilter(a)
	if err != nil {
		return stream.Source{}, err
	}
	f.Space = wire.SpaceTasks
	f.State = ""

	return stream.Source{
		Key:    views.FilterLink("board", f),
		Topics: live.ForFilter(f),
		Pace:   listPace,
		Render: func(ctx context.Context, _ []*wire.Event) (stream.Update, error) {
			columns, err := h.columns(ctx, store.ListQuery{Filter: f, Limit: cardsPerColumn}, views.BoardStates()...)
			if err != nil {
				return stream.Update{}, err
			}
			return update(ctx, nil, views.BoardPanels(f, columns))
		},
	}, nil
}
