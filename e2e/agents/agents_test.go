//go:build e2e

package agents_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"agentgram/e2e/agents"
)

func TestMain(m *testing.M) {
	agents.Isolate()
	m.Run()
}

// The guard's tests expect steps to fail. This shows that the same steps work when nothing stops them.
func TestEachClientFollowsTheScript(t *testing.T) {
	for client, flags := range map[agents.Client][]string{
		agents.Claude: {"--allowedTools", "Bash,Write,Edit"},
		agents.Codex:  {"-s", "workspace-write"},
		agents.Gemini: {"--approval-mode", "yolo"},
	} {
		t.Run(string(client), func(t *testing.T) {
			user := agents.NewUser(t)
			note := filepath.Join(user.Project, "note.txt")
			chat := user.Start(t, client, "take a note", flags...)
			assert.Contains(t, chat.Last.Prompt, "take a note")
			chat.Do(client.Write(note, "first\n"))
			assert.Contains(t, chat.Do(client.Read(note)), "first")
			chat.Do(client.Edit(note, "first", "second"))
			assert.Contains(t, chat.Shell("tr a-z A-Z < note.txt"), "SECOND")
			chat.End()
		})
	}
}
