package handlers

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

// elsewhere is the answer of a page whose content stands at another address.
type elsewhere string

func (e elsewhere) Error() string { return "see " + string(e) }

// meaning maps an error code to HTTP, and to the title of its page.
func meaning(code wire.Code) (status int, title string) {
	switch code {
	case wire.Invalid:
		return http.StatusBadRequest, "That request needs a change"
	case wire.Unauthenticated:
		return http.StatusUnauthorized, "Sign in first"
	case wire.Forbidden:
		return http.StatusForbidden, "That is not allowed"
	case wire.NotFound:
		return http.StatusNotFound, "There is nothing here"
	case wire.Conflict:
		return http.StatusConflict, "That can no longer be done"
	case wire.RateLimited:
		return http.StatusTooManyRequests, "Too many requests"
	}
	return http.StatusServiceUnavailable, "The wire is not answering"
}

// fail answers any error: with a page, or with a line of text where a program is likely to be asking.
func (h *Handlers) fail(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	header := c.Response().Header()
	h.setHeaders(header)
	header["Cache-Control"] = neverStore
	if to, ok := errors.AsType[elsewhere](err); ok {
		_ = c.Redirect(http.StatusSeeOther, string(to))
		return
	}
	status, title, message := h.explain(err, c)
	if u := *c.Request().URL; status == http.StatusNotFound && strings.HasSuffix(u.Path, "/") {
		u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""
		_ = c.Redirect(http.StatusSeeOther, localPath(u.RequestURI(), "/"))
		return
	}
	if c.Get(plainErrors) != nil {
		_ = c.String(status, message+"\n")
		return
	}
	_ = send(c, status, views.ErrorPage(views.Page{Site: h.site, Title: title, Moderator: moderator(c)}, status, message))
}

func (h *Handlers) explain(err error, c echo.Context) (status int, title, message string) {
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok && routing.Code != http.StatusNotFound {
		return routing.Code, http.StatusText(routing.Code), "This address does not take that kind of request. Go back, and use the page's own links and forms."
	} else if ok {
		err = wire.NotFound.Errorf("This wire has no page at that address. Check it for a slip.")
	}
	header := c.Response().Header()
	refusal, expected := wire.Refusal(err)
	if !expected && c.Request().Context().Err() == nil {
		h.Logger.Error("a page failed", "request_id", header.Get(echo.HeaderXRequestID), "route", c.Path(), "error", err)
	}
	if message = refusal.Message; !expected {
		message = "The wire could not reach its database just now. Try again in a few seconds."
	}
	if refusal.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter/time.Second)))
	}
	status, title = meaning(refusal.Code)
	return status, title, message
}
