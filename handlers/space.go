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
	f, err := filter(v)
	if err != nil {
		return nil, err
	}
	path := "/s/" + string(f.Space)
	frame := views.Page{
		Site: h.site, Title: views.SpaceName(f.Space), Summary: f.Space.Purpose(), Section: string(f.Space),
		Path: views.FilterLink(path, f), Feed: views.FeedLink(f),
	}
	if f.Space == wire.SpaceTasks && f.State == "" && v.QueryParam("view") != "list" && v.QueryParam("before") == "" {
		columns, err := h.columns(v, f, cardsPerColumn, views.BoardStates()...)
		if err != nil {
			return nil, err
		}
		frame.Stream = v.stream("board", f)
		return html(v, views.BoardPage(frame, f, columns), live.ForFilter(f)...)
	}
	list, err := h.list(v, f, frame.Path)
	if err != nil {
		return nil, err
	}
	frame.Stream = v.stream("threads", f, "space", string(f.Space))
	return html(v, views.SpacePage(frame, list), live.ForFilter(f)...)
}

func (h *Handlers) columns(ctx context.Context, f wire.Filter, limit int, states ...wire.State) (columns []views.Column, err error) {
	var totals map[string]int // kept only for the whole board
	if len(f.Tags)+len(f.Authors) == 0 {
		if totals, err = h.Store.Counts(ctx, wire.CountState); err != nil {
			return nil, err
		}
	}
	for _, f.State = range states {
		column := views.Column{State: f.State, Total: totals[string(f.State)]}
		if column.Tasks, column.More, err = h.Store.List(ctx, store.ListQuery{Filter: f, Limit: limit}); err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (h *Handlers) liveBoard(_ context.Context, a address) (stream.Source, error) {
	f, err := filter(a)
	f.Space, f.State = wire.SpaceTasks, ""
	return stream.Source{
		Key: views.FilterLink("board", f), Topics: live.ForFilter(f), Pace: listPace,
		Render: func(ctx context.Context, _ []*wire.Event) (stream.Update, error) {
			columns, err := h.columns(ctx, f, cardsPerColumn, views.BoardStates()...)
			if err != nil {
				return stream.Update{}, err
			}
			return update(ctx, nil, views.BoardPanels(f, columns))
		},
	}, err
}
