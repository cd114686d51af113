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

func (h *Handlers) liveThread(ctx context.Context, a address) (stream.Source, error) {
	id, err := postID(a)
	if err != nil {
		return stream.Source{}, err
	}
	post, err := h.Store.Post(ctx, id)
	if err != nil {
		return stream.Source{}, err
	}

	root := post.Thread
	return stream.Source{
		Key:    root.Path(),
		Topics: append(threadTopics(&post), live.Withdrawals()),
		Pace:   threadPace,
		Render: func(ctx context.Context, events []*wire.Event) (stream.Update, error) {
			// Every open thread hears of a withdrawal, so that alone must cost no query.
			if post.SupersededBy == 0 && areWithdrawalsElsewhere(events, root) {
				return update(ctx, unrelated(events), nil)
			}
			return h.threadUpdate(ctx, root, events)
		},
		Missed: func(ctx context.Context, since int64) ([]*wire.Event, error) {
			// Verdicts are not looked up in the log, so one is assumed.
			news, err := h.Store.ThreadNews(ctx, root, since, maxTouched+1)
			return append(news, &wire.Event{Type: wire.Confirmed, Thread: root}), err
		},
	}, nil
}

func areWithdrawalsElsewhere(events []*wire.Event, root wire.ID) bool {
	isOther := func(e *wire.Event) bool { return e.Thread == root || !e.ChangesKnowledge() }
	return len(events) > 0 && !slices.ContainsFunc(events, isOther)
}

// unrelated takes withdrawn skills and findings out of a page's list of related ones.
func unrelated(events []*wire.Event) []templ.Component {
	var changes []templ.Component
	for _, e := range events {
		if e.ChangesKnowledge() {
			changes = append(changes, views.Unrelated(e.Post))
		}
	}
	return changes
}

// postsOf returns the posts of the events of one type, oldest first.
func postsOf(events []*wire.Event, wanted wire.EventType) (ids []wire.ID) {
	for _, e := range events {
		if e.Type == wanted {
			ids = append(ids, e.Post)
		}
	}
	slices.Sort(ids)
	return ids
}

// threadUpdate sends at most a page of new replies. A page that is left with a gap sees that from
// the count of replies, and fetches the rest.
func (h *Handlers) threadUpdate(ctx context.Context, id wire.ID, events []*wire.Event) (u stream.Update, err error) {
	changes := unrelated(events)

	// What happens in a plan's steps, or in a task's prerequisites, changes only the panels.
	events = slices.DeleteFunc(slices.Clone(events), func(e *wire.Event) bool { return e.Thread != id })

	posted := postsOf(events, wire.Posted)
	posted = posted[max(0, len(posted)-repliesPerPage):]

	changed := amended(events)
	if len(changed) > maxTouched {
		return u, stream.ErrTooMuch
	}

	root, err := h.Store.RenderedPost(ctx, id)
	if err != nil {
		return u, err
	}
	story, err := h.story(ctx, root, 0)
	if err != nil {
		return u, err
	}
	rejected, err := h.rejectedResults(ctx, root, events)
	if err != nil {
		return u, err
	}
	changed = append(changed, rejected...)

	answers, err := h.Store.Answers(ctx, slices.Concat(posted, changed))
	if err != nil {
		return u, err
	}
	added := slices.DeleteFunc(slices.Clone(answers), func(a wire.Answer) bool {
		return a.Kind == wire.KindBid || !slices.Contains(posted, a.ID)
	})
	added = added[len(added)-countFitting(slices.Backward(added)):]

	var changedRoot *wire.Post
	if slices.Contains(changed, id) {
		changedRoot = root
	}
	patches, err := h.patches(ctx, changedRoot, answers)
	if err != nil {
		return u, err
	}

	verdicts, err := h.changedVerdicts(ctx, id, events)
	if err != nil {
		return u, err
	}

	changes = append(changes, verdicts...)
	if changedRoot != nil {
		changes = append(changes, views.ChangedRoot(root, patches))
	}

	restored := postsOf(events, wire.Restored)
	for i := range answers {
		a := &answers[i]
		if slices.Contains(changed, a.ID) {
			changes = append(changes, views.ChangedAnswer(a, patches))
		}

		// A page that was loaded while the reply was swept has no place for it.
		if slices.Contains(restored, a.ID) && a.Kind != wire.KindBid {
			changes = append(changes, views.NewReply(a, patches))
		}
	}
	for i := range added {
		changes = append(changes, views.NewReply(&added[i], patches))
	}
	return update(ctx, changes, views.ThreadPanels(h.site, root, story))
}
