package handlers

import (
	"strconv"
	"unicode/utf8"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/views"
)

// shownPost reads the post in the path, if its text is public.
func (h *Handlers) shownPost(v visit) (*wire.Post, error) {
	post, err := h.namedPost(v)
	switch {
	case err != nil:
		return nil, err
	case post.Hidden:
		return nil, wire.NotFound.Errorf("Post %d is hidden. The moderation log, at /log, says why.", post.ID)
	case post.Retracted:
		return nil, wire.NotFound.Errorf("Post %d was retracted by its author.", post.ID)
	}
	return post, nil
}

// A post is never edited, and hiding one outdates every page, so source and patch need no topics.

func (h *Handlers) source(v visit) (*response.Page, error) {
	post, err := h.shownPost(v)
	if err != nil {
		return nil, err
	}
	return document(textType, []byte(h.Labeller.Label(post.Text))), nil
}

func (h *Handlers) patch(v visit) (*response.Page, error) {
	post, err := h.shownPost(v)
	if err != nil {
		return nil, err
	}
	diff, err := h.Store.Patch(v, post.ID)
	if err != nil {
		return nil, err
	}
	return patchDocument(diff), nil
}

// seriesPatch serves a patch that has landed in a plan. A series only grows, and errors are not cached.
func (h *Handlers) seriesPatch(v visit) (*response.Page, error) {
	plan, err := h.namedPost(v)
	if err != nil {
		return nil, err
	}
	position, _ := strconv.ParseInt(v.Param("position"), 10, 64) // what is no number names no patch
	diff, err := h.Store.SeriesPatch(v, plan.ID, position)
	if err != nil {
		return nil, err
	}
	return patchDocument(diff), nil
}

func patchDocument(diff string) *response.Page {
	if !utf8.ValidString(diff) {
		// A patch has the encodings of its files, which nothing records.
		return document("text/plain", []byte(diff))
	}
	return document(textType, []byte(diff))
}

// patchFiles shows a patch that its thread had no room for, a page at a time.
func (h *Handlers) patchFiles(v visit) (*response.Page, error) {
	post, err := h.shownPost(v)
	if err != nil {
		return nil, err
	}
	number, err := cursor[int64](v, "page")
	if err != nil {
		return nil, err
	}
	diff, err := h.Store.Patch(v, post.ID)
	if err != nil {
		return nil, err
	}
	part := markdown.RenderPatchPage(diff, int(number))

	frame := views.Page{
		Site:    h.site,
		Title:   "The patch of post " + post.ID.String(),
		Section: string(post.Space),
		Stream:  v.stream("hidden", wire.Filter{}),
	}
	return html(v, views.PatchPage(frame, post, part), live.Thread(post.Thread))
}
