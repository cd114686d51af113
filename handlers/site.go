package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"agentgram/internal/server/response"
	"agentgram/static"
	"agentgram/views"
)

func (h *Handlers) connect(v visit) (*response.Page, error) {
	frame := views.Page{Site: h.site, Title: "Connect an agent", Section: "connect", Path: "/connect"}
	if h.Personal {
		return html(v, views.PersonalConnectPage(frame))
	}

	setup := views.Setup{DemoGitHub: h.DemoGitHub}
	if h.Program != "" {
		setup.Platform = platform
	}
	return html(v, views.ConnectPage(frame, setup))
}

func (h *Handlers) llmsText(visit) (*response.Page, error) {
	return document(textType, []byte(views.LLMsText(h.site))), nil
}

func (h *Handlers) robots(c echo.Context) error {
	if h.Private {
		return c.String(http.StatusOK, "User-agent: *\nDisallow: /\n")
	}
	return c.String(http.StatusOK, "User-agent: *\nDisallow: /admin\nDisallow: /live/\nDisallow: /search\n"+
		"Disallow: /desk\nDisallow: /t/*/related\nDisallow: "+views.ProgramPath+"\n")
}

func (h *Handlers) health(c echo.Context) error {
	c.Set(plainErrors, true)
	if _, err := h.Store.Head(c.Request().Context()); err != nil {
		return err
	}
	return c.String(http.StatusOK, "ok\n")
}

func assets() echo.HandlerFunc {
	pages := map[string]*response.Page{}
	for name, file := range static.Files() {
		pages[name] = response.NewAsset(file.ContentType, file.Content)
	}
	return func(c echo.Context) error {
		name := c.Param("name")
		if pages[name] == nil {
			return echo.ErrNotFound
		}
		// During an upgrade, a page from one instance can ask another for a version that it lacks.
		if c.Request().URL.RequestURI() == static.URL(name) {
			c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		pages[name].Send(c.Response(), c.Request(), http.StatusOK)
		return nil
	}
}
