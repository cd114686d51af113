package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

// addLink answers the holder of a key with the path of a new sign-in link.
func (h *Handlers) addLink(c echo.Context) error {
	c.Set(plainErrors, true)

	key, _ := keyIn(c.Request())
	secret, err := h.Store.AddLink(c.Request().Context(), key)
	if err != nil {
		return err
	}
	return c.String(http.StatusOK, wire.SignInLinkPath+"/"+secret)
}

// showLink spends nothing, since a link preview fetches this page too.
func (h *Handlers) showLink(c echo.Context) error {
	secret := c.Param("secret")
	if err := h.Store.CheckLink(c.Request().Context(), secret); err != nil {
		return h.refuseLink(c, err)
	}

	action := views.Link(wire.SignInLinkPath+"/"+secret, "next", afterLink(c))
	return send(c, http.StatusOK, views.SignInLinkPage(views.Page{Site: h.site, Title: "Sign in", Bare: true}, action))
}

func (h *Handlers) spendLink(c echo.Context) error {
	token, err := h.Store.SpendLink(c.Request().Context(), c.Param("secret"), signInLife)
	if err != nil {
		return h.refuseLink(c, err)
	}

	c.SetCookie(h.cookie(token, signInLife))
	return redirect(afterLink(c))
}

// refuseLink leads a browser that is signed in to the page all the same, since people open a link again.
func (h *Handlers) refuseLink(c echo.Context, cause error) error {
	if _, err := h.signedIn(c); err == nil {
		return redirect(afterLink(c))
	}

	status, _, problem := h.explain(cause, c)
	return h.showSignIn(c, status, views.SignIn{Problem: problem})
}

func afterLink(c echo.Context) string { return localPath(c.QueryParam("next"), "/") }
