package web

import (
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
)

func requestID(c echo.Context) string {
	return c.Response().Header().Get(echo.HeaderXRequestID)
}

// observe gives each request an id, counts it and logs it.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		began := time.Now()
		c.Response().Header()[echo.HeaderXRequestID] = []string{strconv.FormatUint(rand.Uint64(), 36)}

		// An error is answered here, so that its status is known below.
		if err := next(c); err != nil {
			c.Error(err)
		}

		took := time.Since(began)
		s.metrics.observeRequest(c.Path(), c.Response().Status, took)
		s.logRequest(c, took)
		return nil
	}
}

// logRequest logs the route and not the URL, which may hold a key.
func (s *Server) logRequest(c echo.Context, took time.Duration) {
	ctx := c.Request().Context()
	status := c.Response().Status

	level := slog.LevelDebug
	if status >= http.StatusInternalServerError {
		level = slog.LevelWarn
	}
	if !s.config.Logger.Enabled(ctx, level) {
		return
	}

	s.config.Logger.Log(ctx, level, "request",
		"request_id", requestID(c),
		"method", c.Request().Method,
		"route", c.Path(),
		"status", status,
		"ms", took.Milliseconds(),
		"client", c.RealIP(),
	)
}
