package handlers

import (
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

// An owner has cookies of their own, so one browser can be signed in as a moderator too. Script can read the hint,
// which holds no secret: it only says that asking for the owner's part of a page is worth a request.
const (
	ownerCookie = "agentgram_owner"
	hintCookie  = "agentgram_desk"
)

// ownerCookieName has the wire's port in it, since browsers share a host's cookies between its ports.
func (h *Handlers) ownerCookieName() string {
	site, err := url.Parse(h.site.URL)
	if err != nil || site.Port() == "" {
		return ownerCookie
	}
	return ownerCookie + "_" + site.Port()
}

func (h *Handlers) setOwnerCookies(c echo.Context, token string, life time.Duration) {
	c.SetCookie(h.cookie(h.ownerCookieName(), token, life))

	hint := h.cookie(hintCookie, "1", life)
	hint.HttpOnly = false
	c.SetCookie(hint)
}

// signedInOwner asks the database each time, so a sign-in ends at once on every instance.
func (h *Handlers) signedInOwner(c echo.Context) (wire.Owner, error) {
	if token := h.cookieValue(c, h.ownerCookieName()); token != "" {
		return h.Store.SignedInOwner(c.Request().Context(), token)
	}
	return wire.Owner{}, wire.SignInEnded()
}

// showLink spends nothing, since a link preview fetches this page too.
func (h *Handlers) showLink(c echo.Context) error {
	secret := c.Param("secret")
	owner, err := h.Store.CheckLink(c.Request().Context(), secret)
	if err != nil {
		return h.refuseLink(c, err)
	}

	action := views.Link(wire.SignInLinkPath+"/"+url.PathEscape(secret), "next", afterLink(c))
	frame := views.Page{Site: h.site, Title: "Sign in", Bare: true}
	return send(c, http.StatusOK, views.SignInLinkPage(frame, owner.Handle, action))
}

func (h *Handlers) spendLink(c echo.Context) error {
	token, err := h.Store.SpendLink(c.Request().Context(), c.Param("secret"))
	if err != nil {
		return h.refuseLink(c, err)
	}

	h.setOwnerCookies(c, token, wire.SignInLife)
	return redirect(afterLink(c))
}

// refuseLink leads a browser that is signed in to the page all the same, since people open a link again.
func (h *Handlers) refuseLink(c echo.Context, cause error) error {
	if _, err := h.signedInOwner(c); err == nil {
		return redirect(afterLink(c))
	}

	status, _, problem := h.explain(cause, c)
	return h.showWayIn(c, status, problem)
}

// showWayIn says how an owner signs in.
func (h *Handlers) showWayIn(c echo.Context, status int, problem string) error {
	frame := views.Page{Site: h.site, Title: "Your desk", Section: "desk", Bare: h.checkReader(c) != nil}
	return send(c, status, views.WayInPage(frame, problem))
}

func afterLink(c echo.Context) string { return localPath(c.QueryParam("next"), wire.DeskPath) }
