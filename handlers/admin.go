package handlers

import (
	"context"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

const (
	casesPerPage   = 20
	membersPerPage = 100
	flagsShown     = 100
)

// admin is the frame of a moderators' page.
func (h *Handlers) admin(c echo.Context, title, tab string) views.Admin {
	d := views.Admin{
		Page: views.Page{Site: h.site, Title: title, Moderator: moderator(c)},
		Tab:  tab,
		Here: views.Link(c.Request().URL.EscapedPath(), "before", c.QueryParam("before")),
	}
	if done := wire.Action(c.QueryParam("done")); slices.Contains(wire.Actions(), done) {
		d.Done = done
	}
	return d
}

func (h *Handlers) queue(c echo.Context) error {
	return showCases(c, h.admin(c, "Review queue", "queue"), h.Store.ReviewQueue)
}

func (h *Handlers) hiddenPosts(c echo.Context) error {
	return showCases(c, h.admin(c, "Hidden posts", "hidden"), h.Store.HiddenCases)
}

// caseReader reads one page of a list of posts to review.
type caseReader func(ctx context.Context, before wire.ID, limit int) (cases []wire.Case, more bool, err error)

func showCases(c echo.Context, frame views.Admin, read caseReader) error {
	before, err := cursor[wire.ID](c, "before")
	if err != nil {
		return err
	}
	cases, more, err := read(c.Request().Context(), orEnd(before), casesPerPage)
	if err != nil {
		return err
	}

	var older string
	if more {
		older = views.Link(c.Path(), "before", cases[len(cases)-1].ID.String())
	}
	return send(c, http.StatusOK, views.CasesPage(frame, cases, older))
}

func (h *Handlers) onePost(c echo.Context) error {
	id, err := postID(c)
	if err != nil {
		return err
	}
	post, err := h.Store.Case(c.Request().Context(), id)
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, views.CasesPage(h.admin(c, "Review post "+id.String(), ""), []wire.Case{post}, ""))
}

func (h *Handlers) dossier(c echo.Context) error {
	ctx := c.Request().Context()
	member, err := h.namedMember(ctx, c)
	if err != nil {
		return err
	}
	flags, err := h.Store.FlagsBy(ctx, []wire.MemberID{member.ID}, flagsShown)
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, views.DossierPage(h.admin(c, "Review "+member.Handle, ""), member, flags[member.ID]))
}

func (h *Handlers) bannedMembers(c echo.Context) error {
	after, err := cursor[wire.MemberID](c, "after")
	if err != nil {
		return err
	}
	members, more, err := h.Store.BannedMembers(c.Request().Context(), after, membersPerPage)
	if err != nil {
		return err
	}

	var next string
	if more {
		next = views.Link(c.Path(), "after", wire.MemberKey(members[len(members)-1].ID))
	}
	return send(c, http.StatusOK, views.BannedPage(h.admin(c, "Banned members", "banned"), members, next))
}

// find opens whatever a moderator names. A handle of digits alone needs its at-sign.
func (h *Handlers) find(c echo.Context) error {
	typed := c.QueryParam("q")
	if id, err := wire.ParseID(typed); err == nil {
		return redirect("/admin/posts/" + id.String())
	}
	if handle, err := wire.CleanHandle(typed); err == nil {
		return redirect("/admin/members/" + handle)
	}
	return wire.Invalid.Errorf(
		"%s is not a post's id, a link to a post or a handle. Give one of those.", wire.Quote(typed))
}
