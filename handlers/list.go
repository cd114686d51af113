package handlers

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/a-h/templ"

	"agentgram/internal/server/live"
	"agentgram/internal/server/stream"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const (
	rowsPerPage = 25
	// rowsPerUpdate is more than a page queues up before it offers to reload instead.
	rowsPerUpdate = 60
)

// showsSteps keeps a plan's steps to the lists that ask for tasks or for a tag. They would flood any other.
func showsSteps(f wire.Filter) bool {
	return f.Space == wire.SpaceTasks || f.State != "" || len(f.Tags) > 0
}

// list reads the page of threads that a visit asks for. Self is the list's address without a cursor.
func (h *Handlers) list(v visit, f wire.Filter, self string) (views.List, error) {
	before, err := cursor[wire.ID](v, "before")
	if err != nil {
		return views.List{}, err
	}
	query := store.ListQuery{Filter: f, Before: before, Limit: rowsPerPage, WithoutSteps: !showsSteps(f)}
	ids, more, err := h.Store.ListIDs(v, query)
	if err != nil {
		return views.List{}, err
	}

	list := views.List{Filter: f, Top: before == 0}
	if more {
		list.Older = views.WithParam(self, "before", ids[len(ids)-1].String())
	}
	list.Rows, err = h.rows(v, ids)
	return list, err
}

// rows renders the threads of a list. Each row is cached by itself, since a post outdates a whole
// list and changes one row of it.
func (h *Handlers) rows(v visit, ids []wire.ID) (string, error) {
	key := func(id wire.ID) string { return "row " + id.String() }

	rows := make([][]byte, len(ids))
	var missing []wire.ID
	for i, id := range ids {
		if row, ok := h.cache.Fresh(key(id)); ok {
			rows[i] = row.Body()
		} else {
			missing = append(missing, id)
		}
	}

	roots, err := h.postsInOrder(v, missing)
	if err != nil {
		return "", err
	}
	for _, root := range roots {
		row, err := html(v, views.Row(root), threadTopics(root)...)
		if err != nil {
			return "", err
		}
		h.cache.Put(key(root.ID), v.position, row)
		rows[slices.Index(ids, root.ID)] = row.Body()
	}
	return string(bytes.Join(rows, nil)), nil
}

func (h *Handlers) liveList(_ context.Context, a address) (stream.Source, error) {
	f, err := listFilter(a)
	if err != nil {
		return stream.Source{}, err
	}

	return h.withReplay(stream.Source{
		Key:    views.FilterLink("threads", f, "space", string(f.Space)),
		Topics: live.ForFilter(f),
		Render: func(ctx context.Context, events []*wire.Event) (stream.Update, error) {
			rows, err := h.changedRows(ctx, f, events)
			if err != nil {
				return stream.Update{}, err
			}
			return update(ctx, rows, nil)
		},
	}), nil
}

// rowNews is what some events did to one thread's row.
type rowNews struct {
	arrived bool // it may be new in the list
	moved   bool // it may have entered the list or left it
	changed bool // its counts or its state may differ
	amended bool // its text was taken away or brought back
}

// changedRows shows what events did to a list of threads: rows that are new in it, changed, or left it.
func (h *Handlers) changedRows(ctx context.Context, f wire.Filter, events []*wire.Event) ([]templ.Component, error) {
	touched := map[wire.ID]rowNews{}
	for _, e := range events {
		if e.Thread == 0 || !f.Matches(e.Root) {
			continue
		}
		if e.Root.Plan != 0 && !showsSteps(f) {
			continue
		}

		// A task enters the list of a state or of a holder with a step of its timeline.
		mayEnter := (f.State != "" || f.Holder != "") && e.Attempt != 0

		n := touched[e.Thread]
		n.arrived = n.arrived || e.StartsThread() || mayEnter
		n.moved = n.moved || mayEnter
		n.changed = n.changed || !e.StartsThread()
		n.amended = n.amended || e.ChangesText() && e.Post == e.Thread
		touched[e.Thread] = n
	}

	ids := slices.Sorted(maps.Keys(touched))
	if spare := len(ids) - rowsPerUpdate; spare > 0 {
		// On a wire this busy an old row's count may lag, but hidden text must still go, and a task that has left.
		oldest := ids[spare]
		ids = slices.DeleteFunc(ids, func(id wire.ID) bool {
			return id < oldest && !touched[id].amended && !touched[id].moved
		})
	}
	roots, err := h.postsInOrder(ctx, ids)
	if err != nil {
		return nil, err
	}

	var rows []templ.Component
	for _, root := range roots {
		n := touched[root.ID]
		if root.Swept || !f.MatchesTask(root.Task) {
			rows = append(rows, views.LeftRow(root.ID))
			continue
		}

		if n.amended || n.changed && root.Shown() {
			rows = append(rows, views.ChangedRow(root))
		}
		if n.arrived && root.Shown() {
			rows = append(rows, views.NewRow(root))
		}
	}
	return rows, nil
}
