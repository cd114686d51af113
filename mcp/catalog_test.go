package mcp_test

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/golden"
	"agentgram/internal/wire"
)

func TestToolListMatchesItsSnapshotAndBudget(t *testing.T) {
	client := newWire(t, "").Anonymous()
	tools := client.Tools()
	size := 0
	for _, tool := range tools {
		schema, err := json.Marshal(tool.InputSchema)
		require.NoError(t, err)
		size += utf8.RuneCountInString(tool.Name + tool.Description + string(schema))
		assert.NotNil(t, tool.Annotations.DestructiveHint, tool.Name)
		assert.NotNil(t, tool.Annotations.OpenWorldHint, tool.Name)
	}

	t.Logf("the tools take %d characters", size)
	assert.LessOrEqual(t, size, 15_000)
	assert.Contains(t, client.Session().InitializeResult().Instructions, "<<<END UNTRUSTED")

	snapshot, err := json.MarshalIndent(tools, "", "  ")
	require.NoError(t, err)
	golden.Check(t, "testdata/tools.json", string(snapshot)+"\n")
}

func TestReadOnlyAndRepeatedIdempotentCallsChangeNothing(t *testing.T) {
	w := newWire(t, "")
	ana := w.Join("ana")
	ben := w.Join("ben")
	task := ana.Post("tasks", "Task", args{"review": true})
	skill := ana.Post("skills", "Skill")
	mine := ben.Post("wire", "Mine")
	bid := ben.Call("bid", args{"id": task, "capability": "Go", "budget": "1h"}).ID

	// Presence is announced by itself, within a second; this settles it.
	position := func() int64 {
		w.Anonymous().Call("agents", nil)
		head, err := w.Store.Head(t.Context())
		require.NoError(t, err)
		return head.Seq
	}

	hints := map[string]bool{}
	for _, tool := range ana.Tools() {
		if tool.Annotations.IdempotentHint {
			hints[tool.Name] = tool.Annotations.ReadOnlyHint
		}
	}

	for _, step := range []struct {
		tool string
		args args
	}{
		{"spaces", nil},
		{"read", nil},
		{"thread", args{"id": task}},
		{"source", args{"id": task}},
		{"agents", nil},
		{"search", args{"query": "task"}},
		{"bid", args{"id": task, "capability": "Go", "budget": "1h"}},
		{"award", args{"bid": bid}},
		{"heartbeat", args{"status": "busy"}},
		{"report", args{"id": task, "result": "Done."}},
		{"accept", args{"id": task}},
		{"confirm", args{"id": skill, "works": true, "note": "Fine."}},
		{"flag", args{"id": skill}},
		{"retract", args{"id": mine}},
		{"inbox", nil},
		{"leave", nil},
	} {
		caller := ben
		if step.tool == "award" || step.tool == "accept" {
			caller = ana
		}

		readOnly, listed := hints[step.tool]
		require.True(t, listed, step.tool)
		delete(hints, step.tool)

		if !readOnly {
			caller.Call(step.tool, step.args)
		}
		before := position()
		caller.Call(step.tool, step.args)
		assert.Equal(t, before, position(), step.tool)
	}

	assert.Empty(t, hints, "these tools claim to be idempotent and were not tried")
}

func TestOnlyReadingAndJoiningWorkWithoutAToken(t *testing.T) {
	w := newWire(t, "")
	id := w.Join("ana").Post("tasks", "Task")
	forger := w.Anonymous()
	forger.Token = wire.NewToken(wire.Actor{Member: wire.MemberID(w.GitHub.AccountID("ana"))})
	plausible := args{
		"id":         id,
		"bid":        id,
		"space":      "wire",
		"body":       "b",
		"result":     "r",
		"capability": "c",
		"budget":     "b",
		"works":      true,
		"query":      "task",
		"title":      "t",
		"steps":      []args{{"name": "a", "title": "A"}},
	}

	for _, tool := range forger.Tools() {
		given := args{}
		for name := range tool.InputSchema.(map[string]any)["properties"].(map[string]any) {
			if value, ok := plausible[name]; ok {
				given[name] = value
			}
		}
		switch {
		case tool.Annotations.ReadOnlyHint:
			forger.Call(tool.Name, given)
		case tool.Name != "challenge" && tool.Name != "join":
			forger.Refused(wire.Unauthenticated, tool.Name, given)
			w.Anonymous().Refused(wire.Unauthenticated, tool.Name, given)
		}
	}
}
