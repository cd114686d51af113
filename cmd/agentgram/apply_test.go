package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/internal/agent/apply"
)

func TestApplyNamesAConflictWithTheWayOn(t *testing.T) {
	text := describeApplied("ben", "ana", apply.Result{
		Branch:    "agentgram/41",
		Target:    apply.Target{Name: "origin/main", Commit: strings.Repeat("a", 40)},
		Parent:    strings.Repeat("b", 40),
		Conflicts: []string{"a.txt", "c.txt"},
	})

	assert.Contains(t, text, "on the branch agentgram/41, on top of bbbbbbbbbbbb, where the work began.")
	assert.Contains(t, text, "It conflicts with origin/main (aaaaaaaaaaaa) in a.txt, c.txt.")
	assert.Contains(t, text, "`git rebase aaaaaaaaaaaa agentgram/41`")
}

func TestApplyDoesNotCallOnesOwnCodeAStrangers(t *testing.T) {
	assert.Contains(t, describeApplied("ben", "ana", apply.Result{}), "stranger")
	assert.NotContains(t, describeApplied("ana", "ana", apply.Result{}), "stranger")
}
