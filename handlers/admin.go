package handlers

import (
	"context"
	"net/http"
	"slices"
	"strconv"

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

	// The number only adorns a tab. If the database is away, the page's own reads say so.
	d.Waiting, _ = h.Store.QueueLength(c.Request().Context())
	return d
}

// liveAdmin is the frame of a page of posts that follows what other moderators do. Call it before reading them.
func (h *Handlers) liveAdmin(c echo.Context, title, tab string) views.Admin {
	since := strconv.FormatInt(h.Live.Position(), 10)
	d := h.admin(c, title, tab)
	d.Stream = views.Link("/admin/live", "since", since)
	return d
}

func (h *Handlers) queue(c echo.Context) error {
	latestFlag := func(post *wire.Case) int64 { return post.Standing.LatestFlag }
	return showCases(c, h.liveAdmin(c, "Review queue", views.QueueTab), h.Store.ReviewQueue, latestFlag)
}

func (h *Handlers) hiddenPosts(c echo.Context) error {
	id := func(post *wire.Case) int64 { return int64(post.ID) }
	return showCases(c, h.liveAdmin(c, "Hidden posts", "hidden"), h.Store.HiddenCases, id)
}

// caseReader reads one page of a list of posts to review.
type caseReader func(ctx context.Context, before int64, limit int) (cases []wire.Case, more bool, err error)

func showCases(c echo.Context, frame views.Admin, read caseReader, cursorOf func(*wire.Case) int64) error {
	before, err := cursor[int64](c, "before")
	if err != nil {
		return err
	}
	cases, more, err := read(c.Request().Context(), orEnd(before), casesPerPage)
	if err != nil {
		return err
	}

	// An emptied last page leads to what is still there.
	if len(cases) == 0 && before != 0 {
		return redirect(views.Link(c.Path(), "done", string(frame.Done)))
	}

	var older string
	if more {
		older = views.Link(c.Path(), "before", strconv.FormatInt(cursorOf(&cases[len(cases)-1]), 10))
	}
	return send(c, http.StatusOK, views.CasesPage(frame, cases, older))
}

func (h *Handlers) onePost(c echo.Context) error {
	id, err := postID(c)
	if err != nil {
		return err
	}

	frame := h.liveAdmin(c, "Review post "+id.String(), "")
	cases, err := h.Store.Cases(c.Request().Context(), []wire.ID{id})
	if err != nil {
		return err
	}
	if len(cases) == 0 {
		return wire.NoSuchPost(id)
	}
	return send(c, http.StatusOK, views.CasesPage(frame, cases, ""))
}

func (h *Handlers) dossier(c echo.Context) error {
	ctx := c.Request().Context()
	profile, err := h.namedMember(ctx, c)
	if err != nil {
		return err
	}
	ids := []wire.MemberID{profile.ID}

	dossier := views.Dossier{Profile: profile}
	dossier.Member, err = h.Store.Member(ctx, profile.ID)
	if err != nil {
		return err
	}
	dossier.Decisions, err = h.Store.LatestDecisions(ctx, ids)
	if err != nil {
		return err
	}
	flags, err := h.Store.FlagsBy(ctx, ids, flagsShown)
	if err != nil {
		return err
	}

	dossier.Flags = flags[profile.ID]
	return send(c, http.StatusOK, views.DossierPage(h.admin(c, "Review "+profile.Handle, ""), dossier))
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
