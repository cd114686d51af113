//go:build e2e && linux

package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/agent/git/gittest"
)

func TestMain(m *testing.M) {
	if os.Getenv(baselineVariable) != "" {
		serveBaselines()
	}
	m.Run()
}

// The figures of so small a run mean nothing. It shows that every row still gets right answers.
func TestEveryRowRuns(t *testing.T) {
	reports := filepath.Join(t.TempDir(), "reports.jsonl")
	fine := `{"id": 1, "title": "A fine pelican", "duplicates": [3]}`
	same := `{"id": "3", "title": "Fine pelicans"}`
	leak := `{"id": 2, "title": "A pelican leaks", "body": "Use\nghp_` + rand.Text() + `q1w2e3r4t5"}`
	require.NoError(t, os.WriteFile(reports, []byte(fine+"\nNot JSON.\n"+leak+"\n"+same), 0o600))

	tiny := gittest.New(t, "go.mod", "module tiny\n", "tiny.go", "package tiny\n")

	small := options{
		Binary:      harness.Binary(t),
		Posts:       600,
		Swept:       120,
		Seed:        1,
		Rounds:      1,
		Round:       20 * time.Millisecond,
		Connections: 4,
		Open:        9,
		Reports:     reports,
		projects:    []goProject{{name: "tiny", source: tiny.Dir, builds: []string{"go build"}, ready: 1, rounds: 1}},
	}
	var table strings.Builder
	require.NoError(t, run(t.Context(), small, &table), table.String())

	assert.Contains(t, table.String(), " of 56 goals are met.")
	assert.Contains(t, table.String(), "for 1 of 3 real reports: by title | 1.000")
	assert.Contains(t, table.String(), "among 4 real reports | 1.0 reports")
	assert.Contains(t, table.String(), "Report 3 is refused: GitHub personal access token on line 3.")
}
