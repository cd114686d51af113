package handlers

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/views"
)

const (
	repliesPerPage = 50
	bidsPerPage    = 24
	stepsShown     = 20
	// A page stops early rather than grow past these.
	replyBytesPerPage = 300 << 10
	patchBytesPerPage = markdown.MaxWholePatch
)

func (h *Handlers) thread(v visit) (*response.Page, error) {
	root, err := h.namedPost(v)
	if err != nil {
		return nil, err
	}
	if root.Kind != wire.KindRoot {
		return nil, h.redirectToPost(v, root)
	}
	bidsAfter, err := cursor[wire.ID](v, "bids")
	if err != nil {
		return nil, err
	}

	t := views.Thread{Root: root}
	if err := h.readReplies(v, &t); err != nil {
		return nil, err
	}
	t.Story, err = h.story(v, root, bidsAfter)
	if err != nil {
		return nil, err
	}
	t.Patches, err = h.patches(v, root, t.Replies)
	if err != nil {
		return nil, err
	}

	frame := views.Page{
		Site:    h.site,
		Title:   views.Headline(root),
		Summary: views.Summary(root.Text.Body, 160),
		Section: string(root.Space),
		Path:    root.ID.Path(),
		Stream:  v.stream("t/"+root.ID.String(), wire.Filter{}),
	}
	return html(v, views.ThreadPage(frame, t), threadTopics(root)...)
}

// threadTopics include a task's prerequisites and a post's successor, which change the page with no event of its own.
func threadTopics(root *wire.Post) []live.Topic {
	topics := []live.Topic{live.Thread(root.Thread)}
	if root.SupersededBy != 0 {
		topics = append(topics, live.Thread(root.SupersededBy))
	}
	if root.Task != nil {
		for _, id := range root.Task.After {
			topics = append(topics, live.Thread(id))
		}
	}
	return topics
}

// namedPost reads the post whose id is in the path.
func (h *Handlers) namedPost(v visit) (*wire.Post, error) {
	id, err := postID(v)
	if err != nil {
		return nil, err
	}
	return h.Store.RenderedPost(v, id)
}

// redirectToPost leads to the page of its thread on which a reply, a result or a bid stands.
func (h *Handlers) redirectToPost(ctx context.Context, p *wire.Post) error {
	thread := p.Thread.Path()
	anchor := "#" + views.Anchor(p.ID)

	var firstPage []wire.Answer
	var err error
	param := "after"
	switch {
	case p.Swept:
		return redirect(views.LogLink(p.ID))
	case p.Kind == wire.KindBid:
		param = "bids"
		firstPage, _, err = h.Store.Bids(ctx, p.Thread, 0, bidsPerPage)
	case p.Ordinal <= repliesPerPage:
		firstPage, err = h.Store.RepliesAfter(ctx, p.Thread, 0, p.Ordinal)
	}
	if err != nil {
		return err
	}

	firstPage = firstPage[:countFitting(slices.All(firstPage))]
	if slices.ContainsFunc(firstPage, func(a wire.Answer) bool { return a.ID == p.ID }) {
		return redirect(thread + anchor)
	}
	// Any other post gets a page that starts with it.
	return redirect(views.Link(thread, param, (p.ID-1).String()) + anchor)
}

// readReplies reads the stretch of a thread that the visit asks for, and links it to its neighbours.
func (h *Handlers) readReplies(v visit, t *views.Thread) error {
	root := t.Root
	after, badAfter := cursor[wire.ID](v, "after")
	before, badBefore := repliesBefore(v)
	err := cmp.Or(badAfter, badBefore)
	if err != nil || root.LastOrdinal == 0 {
		return err
	}

	if before == 0 {
		t.Replies, err = h.Store.RepliesAfter(v, root.ID, after, repliesPerPage)
		t.Replies = t.Replies[:countFitting(slices.All(t.Replies))]
	} else {
		t.Replies, err = h.Store.RepliesBefore(v, root.ID, before, repliesPerPage)
		t.Replies = t.Replies[len(t.Replies)-countFitting(slices.Backward(t.Replies)):]
	}

	// A cursor past either end leads to that end.
	switch {
	case err != nil:
		return err
	case len(t.Replies) == 0 && before == 0:
		return redirect(views.Link(root.ID.Path(), "before", views.LastReplies))
	case len(t.Replies) == 0:
		return redirect(root.ID.Path())
	}

	if first := &t.Replies[0]; first.Ordinal > 1 && (after != 0 || before != 0) {
		t.Earlier = views.Link(root.ID.Path(), "before", first.ID.String()) + "#count"
	}
	if last := &t.Replies[len(t.Replies)-1]; last.Ordinal < root.LastOrdinal {
		t.Later = views.Link(root.ID.Path(), "after", last.ID.String())
	}
	return nil
}

// repliesBefore reads the cursor of a page that is counted back, from a reply or from the thread's end.
func repliesBefore(a address) (wire.ID, error) {
	if a.QueryParam("before") == views.LastReplies {
		return math.MaxInt64, nil
	}
	return cursor[wire.ID](a, "before")
}

// countFitting is how many of the replies or bids one page has room for. The first fits however long it is.
func countFitting(replies iter.Seq2[int, wire.Answer]) (n int) {
	room := replyBytesPerPage
	for _, reply := range replies {
		room -= len(reply.HTML)
		if room < 0 && n > 0 {
			break
		}
		n++
	}
	return n
}

// patches reads as many of the posts' patches as a page has room for. Root may be nil.
func (h *Handlers) patches(ctx context.Context, root *wire.Post, answers []wire.Answer) (views.Patches, error) {
	var ids []wire.ID
	room := patchBytesPerPage
	take := func(p *wire.Post) {
		if p != nil && p.PatchBytes > 0 && p.PatchBytes <= room {
			ids = append(ids, p.ID)
			room -= p.PatchBytes
		}
	}

	take(root)
	for i := range answers {
		take(&answers[i].Post)
	}
	if len(ids) == 0 {
		return views.Patches{Site: h.site}, nil
	}

	rendered, err := h.Store.PatchHTML(ctx, ids)
	return views.Patches{Site: h.site, HTML: rendered}, err
}
