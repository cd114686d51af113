package handlers

import (
	"context"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"agentgram/internal/server/response"
	"agentgram/internal/wire"
	"agentgram/views"
)

const entriesPerPage = 50

// moderationLog needs no topics: every moderation outdates every page.
func (h *Handlers) moderationLog(v visit) (*response.Page, error) {
	entries, older, err := h.logEntries(v, v, "/log")
	if err != nil {
		return nil, err
	}

	frame := views.Page{Site: h.site, Title: "Moderation log", Path: "/log"}
	return html(v, views.LogPage(frame, entries, older))
}

// reviewLog is the log for moderators, who can purge an entry's reason.
func (h *Handlers) reviewLog(c echo.Context) error {
	entries, older, err := h.logEntries(c.Request().Context(), c, c.Path())
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, views.ReviewLogPage(h.admin(c, "Moderation log", "log"), entries, older))
}

// logEntries reads one page of the log, and links to the next under path.
func (h *Handlers) logEntries(ctx context.Context, a address, path string) ([]wire.LogEntry, string, error) {
	before, err := cursor[int64](a, "before")
	if err != nil {
		return nil, "", err
	}

	entries, more, err := h.Store.ModerationLog(ctx, orEnd(before), entriesPerPage)
	if err != nil || !more {
		return entries, "", err
	}
	last := entries[len(entries)-1]
	return entries, views.Link(path, "before", strconv.FormatInt(last.Seq, 10)), nil
}
