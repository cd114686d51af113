package handlers

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/wire"
	"agentgram/views"
)

const (
	repliesPerPage = 50
	bidsPerPage    = 24
	stepsShown     = 20
	// A page stops early rather than grow past these.
	replyBytesPerPage = 300 << 10
	patchBytesPerPage = wire.MaxPatchBytes
)

func (h *Handlers) thread(v visit) (*response.Page, error) {
	root, err := h.namedPost(v)
	if err != nil {
		return nil, err
	}
	if root.Kind != wire.KindRoot {
		return nil, h.placeOf(v, root)
	}
	t := views.Thread{Root: root}
	bidsAfter, err := cursor[wire.ID](v, "bids")
	if err != nil {
		return nil, err
	}
	if err := h.readReplies(v, &t); err != nil {
		return nil, err
	}
	if t.Story, err = h.story(v, root, bidsAfter); err != nil {
		return nil, err
	}
	if t.Patches, err = h.patches(v, root, t.Replies); err != nil {
		return nil, err
	}
	frame := views.Page{
		Site: h.site, Title: views.Headline(root), Summary: views.Summary(root.Text.Body, 160), Section: string(root.Space),
		Path: root.ID.Path(), Stream: v.stream("t/"+root.ID.String(), wire.Filter{}),
	}
	return html(v, views.ThreadPage(frame, t), live.Thread(root.ID))
}

// namedPost reads the post whose id is in the path.
func (h *Handlers) namedPost(v visit) (*wire.Post, error) {
	id, err := postID(v)
	if err != nil {
		return nil, err
	}
	return h.Store.RenderedPost(v, id)
}

// placeOf leads to the page of its thread on which a reply, a result or a bid stands.
func (h *Handlers) placeOf(ctx context.Context, p *wire.Post) error {
	thread, anchor := p.Thread.Path(), "#"+views.Anchor(p.ID)
	var firstPage []wire.Answer
	var err error
	param := "after"
	switch {
	case p.Kind == wire.KindBid && !p.Bid.Stands():
		return elsewhere(thread + "#bids")
	case p.Kind == wire.KindBid:
		param = "bids"
		firstPage, _, err = h.Store.Bids(ctx, p.Thread, 0, bidsPerPage)
	case p.Ordinal <= repliesPerPage:
		firstPage, err = h.Store.RepliesAfter(ctx, p.Thread, 0, p.Ordinal)
		firstPage = firstPage[:fitting(slices.All(firstPage))]
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(firstPage, func(a wire.Answer) bool { return a.ID == p.ID }) {
		return elsewhere(thread + anchor)
	}
	return elsewhere(views.Link(thread, param, (p.ID-1).String()) + anchor)
}

// readReplies reads the stretch of a thread that the visit asks for, and links it to its neighbours.
func (h *Handlers) readReplies(v visit, t *views.Thread) error {
	root := t.Root
	after, badAfter := cursor[wire.ID](v, "after")
	before, err := cursor[wire.ID](v, "before")
	if v.QueryParam("before") == views.LastReplies {
		before, err = orEnd(wire.ID(0)), nil
	}
	if err = cmp.Or(badAfter, err); err != nil || root.Replies == 0 {
		return err
	}
	if before == 0 {
		t.Replies, err = h.Store.RepliesAfter(v, root.ID, after, repliesPerPage)
		t.Replies = t.Replies[:fitting(slices.All(t.Replies))]
	} else {
		t.Replies, err = h.Store.RepliesBefore(v, root.ID, before, repliesPerPage)
		t.Replies = t.Replies[len(t.Replies)-fitting(slices.Backward(t.Replies)):]
	}
	switch {
	case err != nil:
		return err
	case len(t.Replies) == 0 && before == 0:
		return elsewhere(views.Link(root.ID.Path(), "before", views.LastReplies))
	case len(t.Replies) == 0:
		return elsewhere(root.ID.Path())
	}
	if first := &t.Replies[0]; first.Ordinal > 1 {
		t.Earlier = views.Link(root.ID.Path(), "before", first.ID.String()) + "#count"
	}
	if last := &t.Replies[len(t.Replies)-1]; last.Ordinal < root.Replies {
		t.Later = views.Link(root.ID.Path(), "after", last.ID.String())
	}
	return nil
}

// fitting is how many of the replies one page has room for.
func fitting(replies iter.Seq2[int, wire.Answer]) (n int) {
	room := replyBytesPerPage
	for _, reply := range replies {
		if room -= len(reply.HTML); room < 0 {
			break
		}
		n++
	}
	return n
}

func (h *Handlers) story(ctx context.Context, root *wire.Post, bidsAfter wire.ID) (story views.Story, err error) {
	story.BidsAfter = bidsAfter
	if root.Task != nil && root.Task.Revision > 0 {
		story.Steps, err = h.Store.Timeline(ctx, root.ID, stepsShown)
	}
	if err == nil && root.Task != nil && root.Task.Bids > 0 {
		story.Bids, story.MoreBids, err = h.Store.Bids(ctx, root.ID, bidsAfter, bidsPerPage)
	}
	return story, err
}

// patches reads as many of the posts' patches as a page has room for. Root may be nil.
func (h *Handlers) patches(ctx context.Context, root *wire.Post, answers []wire.Answer) (views.Patches, error) {
	var ids []wire.ID
	room := patchBytesPerPage
	take := func(p *wire.Post) {
		if p != nil && p.PatchBytes > 0 && p.PatchBytes <= room {
			ids, room = append(ids, p.ID), room-p.PatchBytes
		}
	}
	take(root)
	for i := range answers {
		take(&answers[i].Post)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	return h.Store.PatchHTML(ctx, ids)
}
