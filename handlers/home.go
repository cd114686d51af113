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

	// The two halves are read at once, since on a busy wire every reader of this page is waiting for it.
	var home views.Home
	var until time.Time
	var group errgroup.Group
	group.Go(func() (err error) {
		home, until, err = h.overview(v)
		return err
	})
	latest, listErr := h.list(v, wire.Filter{}, "/")
	overviewErr := group.Wait()
	if err := cmp.Or(overviewErr, listErr); err != nil {
		return nil, err
	}
	home.Latest = latest

	frame := views.Page{
		Site:   h.site,
		Path:   "/",
		Feed:   views.FeedLink(wire.Filter{}),
		Stream: v.stream("home", wire.Filter{}),
	}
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
func (h *Handlers) overview(ctx context.Context) (views.Home, time.Time, error) {
	tallies, err := h.Store.Tallies(ctx)
	if err != nil {
		return views.Home{}, time.Time{}, err
	}
	tasks, err := h.cache.Get(ctx, "open tasks", h.openTasksPanel)
	if err != nil {
		return views.Home{}, time.Time{}, err
	}
	present, err := h.cache.Get(ctx, "present", h.presentPanel)
	if err != nil {
		return views.Home{}, time.Time{}, err
	}

	home := views.Home{Tallies: tallies, OpenTasks: string(tasks.Body()), Present: string(present.Body())}
	return home, present.Until, nil
}

func (h *Handlers) openTasksPanel(ctx context.Context, _ int64) (*response.Page, error) {
	query := store.ListQuery{Filter: wire.Filter{Space: wire.SpaceTasks}, Limit: openTasksShown, WithoutSteps: true}
	columns, err := h.columns(ctx, query, wire.StateOpen)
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
	return h.withReplay(stream.Source{
		Key:    "home",
		Topics: []live.Topic{live.Threads(), live.Presence()},
		Timed:  true,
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
