//go:build linux

package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
)

func TestMain(m *testing.M) {
	if os.Getenv(baselineVariable) != "" {
		serveBaselines()
	}
	m.Run()
}

// The figures of so small a run mean nothing. It shows that every row still gets right answers.
func TestEveryRowRuns(t *testing.T) {
	var table strings.Builder
	small := options{Binary: harness.Binary(t), Posts: 600, Seed: 1, Rounds: 1, Round: 20 * time.Millisecond, Connections: 4, Open: 9}
	require.NoError(t, run(t.Context(), small, &table), table.String())
	assert.Contains(t, table.String(), " of 30 goals are met.")
}
