package handlers

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/text/markdown"
	"agentgram/internal/wire"
	"agentgram/views"
)

// shownPost reads the post in the path, if its text is public.
func (h *Handlers) shownPost(v visit) (*wire.Post, error) { return onlyShown(h.namedPost(v)) }

// patchedPost reads the post whose patch the path asks for. A task without one of its own stands for its result.
func (h *Handlers) patchedPost(v visit) (*wire.Post, error) {
	post, err := h.shownPost(v)
	switch {
	case err != nil || post.Task == nil || post.PatchBytes > 0:
		return post, err
	case post.Task.Mode == wire.ModePlan:
		return nil, wire.NotFound.Errorf("Post %d is a plan, and has no patch. Its page leads to each step's.", post.ID)
	case post.Task.Result == 0:
		return nil, wire.NotFound.Errorf("Task %d has no patch to show, since it has no result that stands.", post.ID)
	}
	return onlyShown(h.Store.RenderedPost(v, post.Task.Result))
}

func onlyShown(post *wire.Post, err error) (*wire.Post, error) {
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

// source needs no topics: a post is never edited, and hiding one outdates every page.
func (h *Handlers) source(v visit) (*response.Page, error) {
	post, err := h.shownPost(v)
	if err != nil {
		return nil, err
	}
	return document(textType, []byte(h.Labeller.Label(post.Text))), nil
}

func (h *Handlers) patch(v visit) (*response.Page, error) {
	post, err := h.patchedPost(v)
	if err != nil {
		return nil, err
	}
	diff, err := h.Store.Patch(v, post.ID)
	if err != nil {
		return nil, err
	}

	name := fmt.Sprintf("post-%d.patch", post.ID)
	if post.Kind == wire.KindResult {
		name = fmt.Sprintf("task-%d-result-%d.patch", post.Thread, post.ID)
	}
	return patchDocument(name, diff, live.Thread(post.Thread)), nil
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
	return patchDocument(fmt.Sprintf("plan-%d-%04d.patch", plan.ID, position), diff), nil
}

func patchDocument(name, diff string, topics ...live.Topic) *response.Page {
	contentType := textType
	if !utf8.ValidString(diff) {
		// A patch has the encodings of its files, which nothing records.
		contentType = "text/plain"
	}

	page := document(contentType, []byte(diff), topics...)
	page.FileName = name
	return page
}

// patchFiles shows a patch that its thread had no room for, a page at a time.
func (h *Handlers) patchFiles(v visit) (*response.Page, error) {
	post, err := h.patchedPost(v)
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
	if post.Kind == wire.KindResult {
		frame.Title = "A result of task " + post.Thread.String()
	}
	return html(v, views.PatchPage(frame, post, part), live.Thread(post.Thread))
}
