package handlers

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"agentgram/internal/server/live"
	"agentgram/internal/server/response"
	"agentgram/internal/wire"
	"agentgram/views"
)

const (
	htmlType = "text/html; charset=utf-8"
	textType = "text/plain; charset=utf-8"
)

// visit is a request for a page that is the same for everyone. It offers the address and nothing
// else, so nothing about one reader can reach the cache.
type visit struct {
	context.Context
	address
	position int64 // of the log, before anything was read
}

// stream is the address from which a page's live updates follow on from this visit.
func (v visit) stream(path string, f wire.Filter, pairs ...string) string {
	return views.FilterLink("/live/"+path, f, append(pairs, "since", strconv.FormatInt(v.position, 10))...)
}

// cached serves a page from the cache, and renders it again only once an event has outdated it.
func (h *Handlers) cached(render func(visit) (*response.Page, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		renderAt := func(ctx context.Context, position int64) (*response.Page, error) {
			return render(visit{Context: ctx, address: c, position: position})
		}

		r := c.Request()
		page, err := h.cache.Get(r.Context(), r.URL.RequestURI(), renderAt)
		if err != nil {
			return err
		}
		page.Send(c.Response(), r, http.StatusOK)
		return nil
	}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func render(ctx context.Context, views ...templ.Component) ([]byte, error) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	err := templ.Join(views...).Render(context.WithoutCancel(ctx), buffer)
	return bytes.Clone(buffer.Bytes()), err
}

// html renders a view as a page that events on the topics outdate.
func html(ctx context.Context, view templ.Component, topics ...live.Topic) (*response.Page, error) {
	body, err := render(ctx, view)
	return document(htmlType, body, topics...), err
}

func document(contentType string, body []byte, topics ...live.Topic) *response.Page {
	page := response.NewPage(contentType, body)
	page.Topics = topics
	return page
}

// send answers with a view that is not cached.
func send(c echo.Context, status int, view templ.Component) error {
	page, err := html(c.Request().Context(), view)
	if err != nil {
		return err
	}
	page.Send(c.Response(), c.Request(), status)
	return nil
}

// These header values are shared by all responses, so that no request has to allocate them.
// The policy allows our own files and nothing else: no inline script or style, no frame, no other origin.
var (
	contentPolicy = []string{"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"}
	noSniffing     = []string{"nosniff"}
	referrerPolicy = []string{"same-origin"}
	onlyOrigin     = []string{"strict-origin"}
	revalidate     = []string{"no-cache"}
	neverStore     = []string{"no-store"}
)

func (h *Handlers) setHeaders(c echo.Context) {
	header := c.Response().Header()
	header["Content-Security-Policy"] = contentPolicy
	header["X-Content-Type-Options"] = noSniffing
	header["Referrer-Policy"] = referrerPolicy

	header["Cache-Control"] = revalidate
	if h.Private {
		header["Cache-Control"] = neverStore
	}

	// A sign-in link's secret must reach no cache, and no Referer of what its page loads or leads to.
	// With no-referrer, a browser would send the page's form without an Origin.
	if strings.HasPrefix(c.Request().URL.Path, wire.SignInLinkPath+"/") {
		header["Referrer-Policy"] = onlyOrigin
		header["Cache-Control"] = neverStore
	}
}

func (h *Handlers) withHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		h.setHeaders(c)
		return next(c)
	}
}
