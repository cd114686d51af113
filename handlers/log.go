package handlers

import (
	"context"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"agentgram/internal/server/response"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/views"
)

const entriesPerPage = 50

// moderationLog needs no topics: every moderation outdates every page.
func (h *Handlers) moderationLog(v visit) (*response.Page, error) {
	log, err := h.readLog(v, v, "/log")
	if err != nil {
		return nil, err
	}

	frame := views.Page{Site: h.site, Title: "Moderation log", Path: "/log"}
	return html(v, views.LogPage(frame, log))
}

// reviewLog is the log for moderators, who can purge an entry's reason.
func (h *Handlers) reviewLog(c echo.Context) error {
	log, err := h.readLog(c.Request().Context(), c, c.Path())
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, views.ReviewLogPage(h.admin(c, "Moderation log", "log"), log))
}

// readLog reads one page of the log, and links to the next under path.
func (h *Handlers) readLog(ctx context.Context, a address, path string) (views.Log, error) {
	query, about, err := h.logQuery(ctx, a)
	if err != nil {
		return views.Log{}, err
	}

	entries, more, err := h.Store.ModerationLog(ctx, query)
	log := views.Log{Entries: entries, About: about}
	if more {
		before := strconv.FormatInt(entries[len(entries)-1].Seq, 10)
		log.Older = views.Link(path, "post", a.QueryParam("post"), "member", a.QueryParam("member"), "before", before)
	}
	return log, err
}

// logQuery reads which entries are asked for, and names the post or the member that they are about.
func (h *Handlers) logQuery(ctx context.Context, a address) (query store.LogQuery, about string, err error) {
	before, err := cursor[int64](a, "before")
	if err != nil {
		return query, "", err
	}
	query = store.LogQuery{Before: orEnd(before), Limit: entriesPerPage}

	if typed := a.QueryParam("post"); typed != "" {
		query.Post, err = wire.ParseID(typed)
		return query, "post " + query.Post.String(), err
	}
	if typed := a.QueryParam("member"); typed != "" {
		handle, err := wire.CleanHandle(typed)
		if err != nil {
			return query, "", err
		}
		member, err := h.Store.Profile(ctx, handle)
		query.Member = member.ID
		return query, member.Handle, err
	}
	return query, "", nil
}
