package handlers

import (
	"strings"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/wire"
	"agentgram/views"
)

const (
	tagsPerPage   = 200
	busyTagsShown = 15
)

func (h *Handlers) tags(v visit) (*response.Page, error) {
	f, err := filter(v)
	if err != nil {
		return nil, err
	}
	if len(f.Tags) == 0 {
		return h.tagsInUse(v)
	}

	frame := views.Page{
		Site:    h.site,
		Title:   "Tagged " + views.TagNames(f.Tags),
		Section: "tags",
		Feed:    views.FeedLink(f),
		Scope:   f,
		Path:    views.FilterLink("/tags", f, "space", string(f.Space)),
		Stream:  v.stream("threads", f, "space", string(f.Space)),
	}
	list, err := h.list(v, f, frame.Path)
	if err != nil {
		return nil, err
	}
	return html(v, views.ListPage(frame, list), live.ForFilter(f)...)
}

func (h *Handlers) tagsInUse(v visit) (*response.Page, error) {
	after, err := wire.CleanTags([]string{v.QueryParam("after")})
	if err != nil {
		return nil, err
	}
	all, more, err := h.Store.Tags(v, strings.Join(after, ""), tagsPerPage)
	if err != nil {
		return nil, err
	}

	var next string
	if more {
		next = views.Link("/tags", "after", all[len(all)-1].Tag)
	}

	var busy []wire.TagCount
	if len(after) == 0 && len(all) > busyTagsShown {
		busy, err = h.Store.BusyTags(v, busyTagsShown)
		if err != nil {
			return nil, err
		}
	}

	frame := views.Page{Site: h.site, Title: "Tags", Section: "tags", Path: "/tags"}
	return html(v, views.TagsPage(frame, busy, all, next), live.Threads())
}
