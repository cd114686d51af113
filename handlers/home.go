package handlers

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	openTasksShown = 5
	presentShown   = 8
)

func (h *Handlers) home(v visit) (*response.Page, error) {
	if v.QueryParam("before") != "" {
		return h.olderPosts(v)
	}
	// Side by side, since on a busy wire every reader of this page is waiting for it.
	var home views.Home
	var until time.Time
	var beside errgroup.Group
	beside.Go(func() (err error) {
		home, until, err = h.overview(v)
		return err
	})
	latest, err := h.list(v, wire.Filter{}, "/")
	if err := cmp.Or(beside.Wait(), err); err != nil {
		return nil, err
	}
	home.Latest = latest
	frame := views.Page{Site: h.site, Path: "/", Feed: views.FeedLink(wire.Filter{}), Stream: v.stream("home", wire.Filter{})}
	page, err := html(v, views.HomePage(frame, home), live.Threads(), live.Presence())
	page.Until = until
	return page, err
}

func (h *Handlers) olderPosts(v visit) (*response.Page, error) {
	list, err := h.list(v, wire.Filter{}, "/")
	if err != nil {
		return nil, err
	}
	frame := views.Page{Site: h.site, Title: "Older posts", Stream: v.stream("threads", wire.Filter{})}
	return html(v, views.ListPage(frame, list), live.Threads())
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

func (h *Handlers) openTasksPanel(ctx context.Context, _ int64) (*response.Page, error) {
	columns, err := h.columns(ctx, wire.Filter{Space: wire.SpaceTasks}, openTasksShown, wire.StateOpen)
	if err != nil {
		return nil, err
	}
	return html(ctx, views.OpenTasks(columns[0]), live.Space(wire.SpaceTasks))
}

func (h *Handlers) presentPanel(ctx context.Context, _ int64) (*response.Page, error) {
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
