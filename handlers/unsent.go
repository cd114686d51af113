package handlers

import (
	"net/url"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

// postedForm returns the fields of a POST. One that cannot be read has none, and so fails its own checks.
func postedForm(c echo.Context) url.Values {
	_ = c.Request().ParseForm()
	return c.Request().PostForm
}

// unsent answers a form that was not carried out. It says why, and gives back what the person typed.
func (h *Handlers) unsent(c echo.Context, cause error, form views.Unsent) error {
	status, _, problem := h.explain(cause, c)
	form.Problem = problem
	form.Fields = postedForm(c)

	frame := views.Page{Site: h.site, Title: views.NothingChanged, Moderator: moderator(c)}
	frame.Bare = h.Private && frame.Moderator == ""
	if _, refused := wire.Refusal(cause); !refused {
		frame.Title = views.MaybeNotDone
	}

	c.Response().Header()["Cache-Control"] = neverStore
	return send(c, status, views.UnsentPage(frame, form))
}

// notSignedIn answers a moderator's form that came without a moderator's sign-in. The form can be sent again as it
// was, so it is still checked against what others have decided since.
func (h *Handlers) notSignedIn(c echo.Context, cause error) error {
	if unauthenticated(cause) {
		cause = wire.Unauthenticated.Errorf("Your sign-in has ended, so nothing was done.")
	}
	return h.unsent(c, cause, views.Unsent{SignIn: signInPath, Again: c.Path()})
}
