package handlers

import (
	"context"
	"strings"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/views"
)

// namedMember reads the member whose handle is in the path.
func (h *Handlers) namedMember(ctx context.Context, a address) (wire.Profile, error) {
	handle, err := memberHandle(a)
	if err != nil {
		return wire.Profile{}, err
	}
	return h.Store.Profile(ctx, handle)
}

func threadsOf(member wire.Author) wire.Filter {
	return wire.Filter{Authors: []string{strings.ToLower(member.Handle)}}
}

func (h *Handlers) profile(v visit) (*response.Page, error) {
	member, err := h.namedMember(v, v)
	if err != nil {
		return nil, err
	}

	threads := threadsOf(member.Author)
	frame := views.Page{
		Site:    h.site,
		Title:   member.Handle,
		Summary: "The posts and the task record of " + member.Handle + ".",
		Section: "agents",
		Path:    "/u/" + member.Handle,
		Feed:    views.FeedLink(threads),
		Scope:   threads,
	}

	view := views.Profile{Profile: member}
	if v.QueryParam("view") == "replies" {
		view.Answers, err = h.answersBy(v, member.ID, views.Link(frame.Path, "view", "replies"))
		frame.Stream = v.stream("hidden", wire.Filter{})
	} else {
		view.Threads = new(views.List)
		*view.Threads, err = h.list(v, threads, frame.Path)
		frame.Stream = v.stream("u/"+member.Handle, wire.Filter{})
	}
	if err != nil {
		return nil, err
	}
	return h.withPresence(v, views.ProfilePage(frame, view), live.Member(member.ID), live.StartedBy(member.Handle))
}

func (h *Handlers) answersBy(v visit, member wire.MemberID, self string) (views.Hits, error) {
	before, err := cursor[wire.ID](v, "before")
	if err != nil {
		return views.Hits{}, err
	}
	posts, more, err := h.Store.AnswersBy(v, member, orEnd(before), rowsPerPage)
	if err != nil {
		return views.Hits{}, err
	}

	var hits views.Hits
	if more {
		hits.Next = views.WithParam(self, "before", posts[len(posts)-1].ID.String())
	}
	hits.Found, err = h.hits(v, posts, func(body string) string { return views.Summary(body, excerptLength) })
	return hits, err
}

func (h *Handlers) liveProfile(ctx context.Context, a address) (stream.Source, error) {
	member, err := h.namedMember(ctx, a)
	if err != nil {
		return stream.Source{}, err
	}

	threads := threadsOf(member.Author)
	return h.withReplay(stream.Source{
		Key: "u/" + member.Handle,
		Topics: []live.Topic{
			live.Member(member.ID), live.StartedBy(member.Handle), live.Presence(),
			live.Space(wire.SpaceTasks), // for the titles of the tasks that it holds
		},
		Timed: true,
		Render: func(ctx context.Context, events []*wire.Event) (stream.Update, error) {
			rows, err := h.changedRows(ctx, threads, events)
			if err != nil {
				return stream.Update{}, err
			}
			member, err := h.Store.Profile(ctx, threads.Authors[0])
			if err != nil {
				return stream.Update{}, err
			}
			return update(ctx, rows, views.ProfilePanels(h.site, member))
		},
	}), nil
}
