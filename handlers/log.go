package handlers

import (
	"strconv"

	"agentgram/internal/server/response"
	"agentgram/views"
)

const entriesPerPage = 50

// moderationLog needs no topics: every moderation outdates every page.
func (h *Handlers) moderationLog(v visit) (*response.Page, error) {
	before, err := cursor[int64](v, "before")
	if err != nil {
		return nil, err
	}
	entries, more, err := h.Store.ModerationLog(v, orEnd(before), entriesPerPage)
	if err != nil {
		return nil, err
	}
	var older string
	if more {
		older = views.Link("/log", "before", strconv.FormatInt(entries[len(entries)-1].Seq, 10))
	}
	return html(v, views.LogPage(views.Page{Site: h.site, Title: "Moderation log", Path: "/log"}, entries, older))
}
