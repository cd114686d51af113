package harness

import (
	"slices"
	"strings"
	"testing"

	"agentgram/internal/testkit/port"
	"agentgram/internal/testkit/wiretest"
)

// Wire is `agentgram serve` as a process, with a stand-in for GitHub.
type Wire struct {
	wiretest.Site
	*Process
	// Database holds the flags by which other commands reach the same database.
	Database []string

	t     testing.TB
	flags []string
}

// StartWire runs a wire on a Postgres of its own, as a newcomer does.
func StartWire(t testing.TB, flags ...string) *Wire {
	t.Helper()
	return StartWireIn(t, t.TempDir(), flags...)
}

// StartWireIn runs a wire on the given data directory.
func StartWireIn(t testing.TB, dataDir string, flags ...string) *Wire {
	t.Helper()
	return startWire(t, wiretest.NewSite(t), []string{"--data-dir", dataDir}, flags)
}

// StartWireOn runs a wire on the given database.
func StartWireOn(t testing.TB, dsn string, flags ...string) *Wire {
	t.Helper()
	return startWire(t, wiretest.NewSite(t), []string{"--database-url", dsn}, flags)
}

// Another starts one more instance on the same database.
func (w *Wire) Another() *Wire { return startWire(w.t, w.Site, w.Database, w.flags) }

// Restart starts a wire that was stopped or killed again, at the same address.
func (w *Wire) Restart() { w.serve(strings.TrimPrefix(w.URL, "http://")) }

func startWire(t testing.TB, site wiretest.Site, database, flags []string) *Wire {
	w := &Wire{Site: site, Database: database, t: t, flags: flags}
	w.URL = w.serve(port.Address(t))
	return w
}

func (w *Wire) serve(address string) (url string) {
	w.t.Helper()
	args := slices.Concat([]string{"serve", "--listen", address, "--github-api", w.GitHubURL}, w.Database, w.flags)
	w.Process = Start(w.t, Command(w.t, args...))
	return w.Await(`serving on (\S+)\n`)
}
