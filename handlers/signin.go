package handlers

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

const (
	signInPath = "/admin/login"
	keyCookie  = "agentgram_session"
)

// cookie is a sign-in's cookie. Over HTTPS its prefix keeps a neighbouring host from setting it.
func (h *Handlers) cookie(name, value string, life time.Duration) *http.Cookie {
	cookie := &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     "/",
		MaxAge:   int(life / time.Second),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
	}
	if strings.HasPrefix(h.site.URL, "https:") {
		cookie.Name = "__Host-" + cookie.Name
		cookie.Secure = true
	}
	return cookie
}

func (h *Handlers) cookieValue(c echo.Context, name string) string {
	cookie, err := c.Cookie(h.cookie(name, "", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// signedIn returns the holder of the key with which this browser signed in.
func (h *Handlers) signedIn(c echo.Context) (wire.Keyholder, error) {
	if token := h.cookieValue(c, keyCookie); token != "" {
		return h.Store.SignedIn(c.Request().Context(), token)
	}
	return wire.Keyholder{}, wire.NotSignedIn()
}

func (h *Handlers) showSignIn(c echo.Context, status int, form views.SignIn) error {
	c.Response().Header()["Cache-Control"] = neverStore
	return send(c, status, views.SignInPage(views.Page{Site: h.site, Title: "Sign in", Bare: h.Private}, form))
}

func (h *Handlers) signInForm(c echo.Context) error {
	return h.showSignIn(c, http.StatusOK, views.SignIn{Next: localPath(c.QueryParam("next"), "")})
}

func (h *Handlers) signIn(c echo.Context) error {
	r := c.Request()
	form := views.SignIn{Name: r.PostFormValue("name"), Next: localPath(r.PostFormValue("next"), "")}

	holder, token, err := h.startSignIn(c, form.Name, r.PostFormValue("key"))
	if err != nil {
		status, _, problem := h.explain(err, c)
		form.Problem = problem
		return h.showSignIn(c, status, form)
	}

	c.SetCookie(h.cookie(keyCookie, token, wire.SignInLife))
	if holder.Role == wire.Moderator {
		return redirect(localPath(form.Next, "/admin"))
	}
	return redirect(localPath(form.Next, "/"))
}

// startSignIn counts an attempt before it checks the key, so that guesses sent together cannot pass the limit.
// Only a wrong name or key stays counted.
func (h *Handlers) startSignIn(c echo.Context, name, key string) (wire.Keyholder, string, error) {
	wait, allowed := h.signIns.Allow(c.RealIP())
	if !allowed {
		amount := fmt.Sprintf("%d failed sign-ins in five minutes (a third of joins)", h.signIns.Limit())
		return wire.Keyholder{}, "", wire.LimitJoins.Reached(amount, wire.ForAddress, wait)
	}

	holder, token, err := h.Store.SignIn(c.Request().Context(), name, key, wire.SignInLife)
	if !unauthenticated(err) {
		h.signIns.Refund(c.RealIP())
	}
	return holder, token, err
}

// signOut ends both kinds of sign-in that this browser may have.
func (h *Handlers) signOut(c echo.Context) error {
	ctx := c.Request().Context()
	if err := h.Store.SignOut(ctx, h.cookieValue(c, keyCookie)); err != nil {
		return err
	}
	c.SetCookie(h.cookie(keyCookie, "", -time.Second))

	token := h.cookieValue(c, h.ownerCookieName())
	if token == "" {
		return redirect(signInPath)
	}
	if err := h.Store.SignOutOwner(ctx, token); err != nil {
		return err
	}
	h.setOwnerCookies(c, "", -time.Second)
	return redirect(wire.DeskPath)
}
