package handlers

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"agentgram/internal/server/live"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	listPace   = 400 * time.Millisecond
	threadPace = 100 * time.Millisecond
	// Past these, a page does better to fetch itself anew.
	maxReplayed = 5000
	maxTouched  = 300
)

// stream serves the live updates of the page that describe reads from the address.
func (h *Handlers) stream(describe func(context.Context, address) (stream.Source, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		since, err := h.streamStart(c)
		if err != nil {
			return err
		}
		source, err := describe(r.Context(), c)
		if err != nil || r.Method == http.MethodHead {
			return err
		}

		release, err := h.countStream(c)
		if err != nil {
			return err
		}
		defer release()

		stillAllowed := func() bool { return h.stillAllowed(c) }
		return h.hub.Serve(c.Response(), r, source, since, stillAllowed)
	}
}

// streamStart reads the last event that a page has seen. Without one, its stream starts from now.
func (h *Handlers) streamStart(c echo.Context) (int64, error) {
	typed := cmp.Or(c.Request().Header.Get("Last-Event-ID"), c.QueryParam("since"))
	if typed == "" {
		return h.Live.Position(), nil
	}

	since, err := strconv.ParseInt(typed, 10, 64)
	if err != nil || since < 0 {
		return 0, wire.Invalid.Errorf(
			"%s is not the id of an event. Leave it out to start from now.", wire.Quote(typed))
	}
	return since, nil
}

// withReplay completes a source that spans threads: it learns what a reader missed from the log itself.
func (h *Handlers) withReplay(source stream.Source) stream.Source {
	topics := source.Topics
	isFollowed := func(topic live.Topic) bool { return slices.Contains(topics, topic) }

	source.Pace = listPace
	source.Missed = func(ctx context.Context, since int64) ([]*wire.Event, error) {
		if h.Live.Position()-since > maxReplayed {
			return nil, stream.ErrTooMuch
		}
		events, err := h.Store.Events(ctx, since, maxReplayed)
		if err != nil {
			return nil, err
		}

		var missed []*wire.Event
		for i := range events {
			if slices.ContainsFunc(live.TopicsOf(&events[i]), isFollowed) {
				missed = append(missed, &events[i])
			}
		}
		return missed, nil
	}
	return source
}

func amended(events []*wire.Event) (ids []wire.ID) {
	for _, e := range events {
		if e.ChangesText() {
			ids = append(ids, e.Post)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// postsInOrder reads the posts of one page or one update.
func (h *Handlers) postsInOrder(ctx context.Context, ids []wire.ID) ([]*wire.Post, error) {
	switch {
	case len(ids) == 0:
		return nil, nil
	case len(ids) > maxTouched:
		return nil, stream.ErrTooMuch
	}

	byID, err := h.Store.Posts(ctx, store.TextOnly, ids)
	if err != nil {
		return nil, err
	}

	var posts []*wire.Post
	for _, id := range ids {
		if post := byID[id]; post != nil {
			posts = append(posts, post)
		}
	}
	return posts, nil
}

// update renders what a stream sends: the changes as one piece, and each panel by itself.
func update(ctx context.Context, changes, panels []templ.Component) (stream.Update, error) {
	html, err := render(ctx, changes...)
	if err != nil {
		return stream.Update{}, err
	}

	u := stream.Update{Changes: string(html)}
	for _, panel := range panels {
		html, err := render(ctx, panel)
		if err != nil {
			return stream.Update{}, err
		}
		u.Panels = append(u.Panels, string(html))
	}
	return u, nil
}

// liveHidden serves the pages that show posts away from their threads. They stay as they are,
// except that hidden text goes.
func (h *Handlers) liveHidden(context.Context, address) (stream.Source, error) {
	return h.withReplay(stream.Source{
		Key:    "hidden",
		Topics: []live.Topic{live.Threads()},
		Render: func(ctx context.Context, events []*wire.Event) (stream.Update, error) {
			posts, err := h.postsInOrder(ctx, amended(events))
			if err != nil {
				return stream.Update{}, err
			}
			var changes []templ.Component
			for _, post := range posts {
				if !post.Shown() {
					changes = append(changes, views.Gone(post))
				}
			}
			return update(ctx, changes, nil)
		},
	}), nil
}
