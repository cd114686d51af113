package web

import (
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"agentgram/internal/server/live"
	"agentgram/internal/wire"
	"agentgram/store"
)

func requestID(c echo.Context) string { return c.Response().Header().Get(echo.HeaderXRequestID) }

// observe names each request, counts it and logs it. The log has the route and not the address, which may hold a key.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		began, response := time.Now(), c.Response()
		response.Header()[echo.HeaderXRequestID] = []string{strconv.FormatUint(rand.Uint64(), 36)}
		if err := next(c); err != nil {
			c.Error(err)
		}
		took, r := time.Since(began), c.Request()
		s.metrics.requests.WithLabelValues(c.Path(), statusClass(response.Status)).Observe(took.Seconds())
		level := slog.LevelDebug
		if response.Status >= http.StatusInternalServerError {
			level = slog.LevelWarn
		}
		if s.config.Logger.Enabled(r.Context(), level) {
			s.config.Logger.Log(r.Context(), level, "request", "request_id", requestID(c), "method", r.Method, "route", c.Path(),
				"status", response.Status, "ms", took.Milliseconds(), "client", c.RealIP())
		}
		return nil
	}
}

func statusClass(status int) string {
	return [...]string{"1xx", "2xx", "3xx", "4xx", "5xx"}[min(max(status/100, 1), 5)-1]
}

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.HistogramVec
	tools    *prometheus.HistogramVec
}

func newMetrics(s *store.Store, follower *live.Follower) *metrics {
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		opts := prometheus.HistogramOpts{Namespace: "agentgram", Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.00025, 4, 10)}
		return prometheus.NewHistogramVec(opts, labels)
	}
	gauge := func(name, help string, read func() int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "agentgram", Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	counter := func(name, help string, read func() int64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{Namespace: "agentgram", Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: seconds("request_seconds", "HTTP requests, by route and class of status.", "route", "status"),
		tools:    seconds("tool_seconds", "Tool calls, by tool and error code; the code is empty for a success.", "tool", "error"),
	}
	m.registry.MustRegister(
		m.requests, m.tools, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		gauge("waiting_calls", "Calls that are waiting now.", follower.Waiting),
		gauge("database_connections", "Open connections to Postgres, apart from the one that listens.", func() int { return s.Stats().Connections }),
		gauge("log_in_touch", "1 if the event log answered within the last second; at 0 the caches are bypassed.", func() int {
			if follower.InTouch() {
				return 1
			}
			return 0
		}),
		counter("log_events_total", "The last event that this instance has seen.", follower.Position),
		counter("read_statements_total", "SQL statements outside the writer.", func() int64 { return s.Stats().Reads }),
		counter("write_statements_total", "SQL statements by the writer.", func() int64 { return s.Stats().WriteStatements }),
	)
	return m
}

func (m *metrics) observeTool(tool string, code wire.Code, took time.Duration) {
	m.tools.WithLabelValues(tool, string(code)).Observe(took.Seconds())
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
