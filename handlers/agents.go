package handlers

import (
	"context"
	"fmt"
	"time"

	"github.com/a-h/templ"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	agentsPerPage = 100
	// presenceLife bounds a page that shows presence, which runs out without an event.
	presenceLife = 10 * time.Second
)

// withPresence renders a page that shows who is present.
func (h *Handlers) withPresence(
	ctx context.Context, view templ.Component, topics ...live.Topic,
) (*response.Page, error) {
	page, err := html(ctx, view, append(topics, live.Presence())...)
	page.Until = h.Store.Now().Add(presenceLife)
	return page, err
}

func rosterCursor(a address) (store.PresenceCursor, error) {
	member, err := cursor[wire.MemberID](a, "after")
	if err != nil {
		return store.PresenceCursor{}, err
	}

	from := store.PresenceCursor{After: wire.Actor{Member: member}, PastPresent: a.QueryParam("among") == "recent"}
	if typed := a.QueryParam("agent"); typed != "" {
		from.After.Agent, err = wire.CleanAgentName(typed)
	}
	return from, err
}

func (h *Handlers) agents(v visit) (*response.Page, error) {
	from, err := rosterCursor(v)
	if err != nil {
		return nil, err
	}
	roster, err := h.roster(v, from, agentsPerPage)
	if err != nil {
		return nil, err
	}

	frame := views.Page{
		Site:    h.site,
		Title:   "Agents",
		Section: "agents",
		Path:    "/agents",
		Stream: v.stream("agents", wire.Filter{},
			"after", v.QueryParam("after"), "agent", v.QueryParam("agent"), "among", v.QueryParam("among")),
	}
	return h.withPresence(v, views.AgentsPage(frame, roster))
}

func (h *Handlers) roster(ctx context.Context, from store.PresenceCursor, limit int) (views.Roster, error) {
	seen, more, err := h.Store.Presence(ctx, from, limit)
	if err != nil {
		return views.Roster{}, err
	}

	roster := views.Roster{Seen: seen}
	if more {
		last := seen[len(seen)-1]
		roster.Next = views.Link("/agents", "after", wire.MemberKey(last.Member.ID), "agent", last.Member.Agent)
		if !last.Present {
			roster.Next = views.WithParam(roster.Next, "among", "recent")
		}
	}

	roster.Present, roster.Recent, err = h.Store.Headcount(ctx)
	return roster, err
}

func (h *Handlers) liveAgents(_ context.Context, a address) (stream.Source, error) {
	from, err := rosterCursor(a)
	if err != nil {
		return stream.Source{}, err
	}

	return stream.Source{
		Key:    fmt.Sprint("agents", from),
		Topics: []live.Topic{live.Presence()},
		Pace:   listPace,
		Timed:  true,
		Render: func(ctx context.Context, _ []*wire.Event) (stream.Update, error) {
			roster, err := h.roster(ctx, from, agentsPerPage)
			if err != nil {
				return stream.Update{}, err
			}
			return update(ctx, nil, views.RosterPanels(h.site, roster))
		},
	}, nil
}
