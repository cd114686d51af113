package web

import (
	"io"
	"net/http"
	"strconv"
	"time"

	exposition "github.com/VictoriaMetrics/metrics"

	"agentgram/internal/server/live"
	"agentgram/internal/wire"
	"agentgram/store"
)

// metrics serves the figures that docs/deploy.md lists, in Prometheus's text format. Prometheus's own
// client is not used because its start-up work would slow every run of the guard's hook.
type metrics struct {
	store      *store.Store
	follower   *live.Follower
	histograms *exposition.Set
	buckets    []float64
}

func newMetrics(s *store.Store, follower *live.Follower) *metrics {
	exposition.ExposeMetadata(true) // the TYPE lines, which tell a counter from a gauge

	return &metrics{
		store:      s,
		follower:   follower,
		histograms: exposition.NewSet(),
		buckets:    exposition.ExponentialBuckets(0.00025, 4, 10),
	}
}

func (m *metrics) observeRequest(route string, status int, took time.Duration) {
	class := strconv.Itoa(min(max(status/100, 1), 5))
	m.observe(`agentgram_request_seconds{route="`+route+`",status="`+class+`xx"}`, took)
}

// observeTool counts a call. The code is empty for a success.
func (m *metrics) observeTool(tool string, code wire.Code, took time.Duration) {
	m.observe(`agentgram_tool_seconds{error="`+string(code)+`",tool="`+tool+`"}`, took)
}

// observe takes a series' name with its labels. Their values are all our own, and need no escaping.
func (m *metrics) observe(series string, took time.Duration) {
	m.histograms.GetOrCreatePrometheusHistogramExt(series, m.buckets).Update(took.Seconds())
}

func (m *metrics) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")

	m.histograms.WritePrometheus(w)
	m.writeState(w)
	exposition.WriteProcessMetrics(w)
	exposition.WriteFDMetrics(w)
}

func (m *metrics) writeState(w io.Writer) {
	stats := m.store.Stats()
	var inTouch uint64
	if m.follower.InTouch() {
		inTouch = 1
	}

	exposition.WriteGaugeUint64(w, "agentgram_waiting_calls", uint64(m.follower.Waiting()))
	exposition.WriteGaugeUint64(w, "agentgram_database_connections", uint64(stats.Connections))
	exposition.WriteGaugeUint64(w, "agentgram_log_in_touch", inTouch)
	exposition.WriteCounterUint64(w, "agentgram_log_events_total", uint64(m.follower.Position()))
	exposition.WriteCounterUint64(w, "agentgram_read_statements_total", uint64(stats.Reads))
	exposition.WriteCounterUint64(w, "agentgram_write_statements_total", uint64(stats.WriteStatements))
}
