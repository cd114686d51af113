//go:build e2e

package guard_test

import (
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
)

// claimAnother releases the holder's task, and claims a new one that sees the project as it is now.
func (h *holder) claimAnother() {
	h.call("release", agents.Object{"id": h.id})
	h.id = h.task("Another task")
	h.work = h.worktree(h.id)
	require.Contains(h.t, h.call("claim", agents.Object{"id": h.id}), h.work)
}

func TestOnlyTheAgentsWorkLeavesTheSandbox(t *testing.T) {
	h := newHolder(t)
	agents.WriteFile(t, h.inProject("pkg/AGENTS.md"), "Be exact.\n")
	agents.WriteFile(t, filepath.Join(h.owner.Home, ".config/git/ignore"), ".envrc\n")
	h.owner.Run(t, "sh", "-c", "git add pkg && git commit -qm 'Add pkg'")
	h.run("offer", "--prepare", "echo token=FAKE-1 > .pkgrc")
	h.claimAnother()

	h.works("git mv pkg lib && echo FAKE-2 > .envrc && git add -A && git commit -qm Move")
	result := h.call("report", agents.Object{"id": h.id, "result": "Done."})
	assert.Contains(t, result, `"files":["lib/AGENTS.md","pkg/AGENTS.md"]`)

	assert.NotContains(t, h.run("apply", h.id), "FAKE")
	changed := h.owner.Run(t, "git", "diff", "--name-status", "main", "agentgram/"+h.id)
	assert.Equal(t, "R100\tpkg/AGENTS.md\tlib/AGENTS.md\n", changed)

	kept, _ := filepath.Glob(filepath.Join(h.owner.Home, ".local/state/agentgram/finished/*/work"))
	assert.Empty(t, kept)
}

func TestEarlierWorkComesBackThroughTheSandbox(t *testing.T) {
	h := newHolder(t)
	claimAgain := func(ownersChange string) string {
		h.call("release", agents.Object{"id": h.id})
		h.owner.Run(t, "sh", "-c", ownersChange)
		return h.call("claim", agents.Object{"id": h.id})
	}
	h.works("echo half > half.txt")

	claimAgain("git tag v1")
	assert.Equal(t, "v1\nhalf\n", h.works("git tag; cat half.txt"))

	assert.Contains(t, claimAgain("echo new > new.txt && git add new.txt && git commit -qm New"), "merged")
	assert.Equal(t, "new\nhalf\n", h.works("cat new.txt half.txt"))
}

func TestASandboxThatDoesNotStartClaimsNothing(t *testing.T) {
	w := newWorld(t)
	w.run("setup", "claude")
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(bin+"/bwrap", []byte("#!/bin/sh\necho broken >&2; exit 1\n"), 0o755))
	w.owner.Extra = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}

	transport := &sdk.CommandTransport{Command: w.owner.Command(t, w.program, "connect")}
	connection, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	defer connection.Close()

	h := &holder{world: w, id: w.task("A task"), mcp: connection}
	assert.Contains(t, h.call("claim", agents.Object{"id": h.id}), "the sandbox does not start: broken")
	assert.Zero(t, w.stranger.Task(h.id).Attempt)
}
