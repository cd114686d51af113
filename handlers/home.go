package handlers

import (
	"context"
	"time"

	"agentgram/internal/live"
	"agentgram/internal/pagecache"
	"agentgram/internal/stream"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	openTasksShown = 5
	presentShown   = 8
)

func (h *Handlers) home(v visit) (*pagecache.Page, error) {
	latest, err := h.list(v, wire.Filter{}, "/")
	if err != nil {
		return nil, err
	}
	frame := views.Page{Site: h.site, Path: "/", Feed: views.FeedLink(wire.Filter{})}
	if !latest.Top {
		frame.Title, frame.Stream = "Older posts", v.stream("threads", wire.Filter{})
		return html(v, views.ListPage(frame, latest), live.Threads())
	}
	home, until, err := h.overview(v)
	if err != nil {
		return nil, err
	}
	home.Latest, frame.Stream = latest, v.stream("home", wire.Filter{})
	page, err := html(v, views.HomePage(frame, home), live.Threads(), live.Presence())
	page.Until = until
	return page, err
}

// overview is the front page without its list, and the time until which that holds. Every post
// outdates the page, so the panels that most posts leave alone are cached by themselves.
func (h *Handlers) overview(ctx context.Context) (home views.Home, until time.Time, err error) {
	if home.Tallies, err = h.Store.Tallies(ctx); err != nil {
		return home, until, err
	}
	tasks, err := h.cache.Get(ctx, "open tasks", h.openTasksPanel)
	if err != nil {
		return home, until, err
	}
	present, err := h.cache.Get(ctx, "present", h.presentPanel)
	if err != nil {
		return home, until, err
	}
	home.OpenTasks, home.Present = string(tasks.Body()), string(present.Body())
	return home, present.Until, nil
}

func (h *Handlers) openTasksPanel(ctx context.Context, _ int64) (*pagecache.Page, error) {
	columns, err := h.columns(ctx, wire.Filter{Space: wire.SpaceTasks}, openTasksShown, wire.Open)
	if err != nil {
		return nil, err
	}
	return html(ctx, views.OpenTasks(columns[0]), live.Space(wire.SpaceTasks))
}

func (h *Handlers) presentPanel(ctx context.Context, _ int64) (*pagecache.Page, error) {
	roster, err := h.roster(ctx, store.PresenceCursor{}, presentShown)
	if err != nil {
		return nil, err
	}
	return h.withPresence(ctx, views.Present(roster))
}

func (h *Handlers) liveHome(context.Context, address) (stream.Source, error) {
	return h.replayed(stream.Source{
		Key: "home", Topics: []live.Topic{live.Threads(), live.Presence()}, Timed: true,
		Render: func(ctx context.Context, events []*wire.Event) (stream.Update, error) {
			rows, err := h.changedRows(ctx, wire.Filter{}, events)
			if err != nil {
				return stream.Update{}, err
			}
			home, _, err := h.overview(ctx)
			if err != nil {
				return stream.Update{}, err
			}
			return update(ctx, rows, views.HomePanels(home))
		},
	}), nil
}
