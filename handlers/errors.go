package handlers

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"agentgram/internal/wire"
	"agentgram/views"
)

// redirect sends the reader to another address. It is an error, so that the cache does not keep it.
type redirect string

func (e redirect) Error() string { return "see " + string(e) }

// httpStatus maps an error code to HTTP, and to the title of its page.
func httpStatus(code wire.Code) (status int, title string) {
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

	h.setHeaders(c)
	c.Response().Header()["Cache-Control"] = neverStore

	if to, ok := errors.AsType[redirect](err); ok {
		_ = c.Redirect(http.StatusSeeOther, string(to))
		return
	}

	status, title, message := h.explain(err, c)
	switch {
	case status == http.StatusNotFound && strings.HasSuffix(c.Request().URL.Path, "/"):
		_ = c.Redirect(http.StatusSeeOther, withoutTrailingSlash(*c.Request().URL))
	case c.Get(plainErrors) != nil:
		_ = c.String(status, message+"\n")
	default:
		frame := views.Page{Site: h.site, Title: title, Moderator: moderator(c)}
		_ = send(c, status, views.ErrorPage(frame, status, message))
	}
}

func withoutTrailingSlash(u url.URL) string {
	u.Path = strings.TrimRight(u.Path, "/")
	u.RawPath = ""
	return localPath(u.RequestURI(), "/")
}

// explain words an error for a reader. It logs one that was not expected, and shows nothing of it.
func (h *Handlers) explain(err error, c echo.Context) (status int, title, message string) {
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		if routing.Code != http.StatusNotFound {
			message = "This address does not take that kind of request. " +
				"Go back, and use the page's own links and forms."
			return routing.Code, http.StatusText(routing.Code), message
		}
		err = wire.NotFound.Errorf("This wire has no page at that address. Check it for a slip.")
	}

	header := c.Response().Header()
	refusal, expected := wire.Refusal(err)
	if !expected && c.Request().Context().Err() == nil {
		requestID := header.Get(echo.HeaderXRequestID)
		h.Logger.Error("a page failed", "request_id", requestID, "route", c.Path(), "error", err)
	}
	if refusal.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter/time.Second)))
	}

	status, title = httpStatus(refusal.Code)
	if !expected {
		return status, title, "The wire could not reach its database just now. Try again in a few seconds."
	}
	return status, title, refusal.Message
}
