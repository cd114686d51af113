package session

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
)

// Progress is how far a turn has come.
type Progress struct {
	Started time.Time
	// Tool is the title of the latest call that is still running, or "".
	Tool  string
	Calls int
	// Said is what the agent last wrote between two calls.
	Said string
}

// Activity shows a turn to those who watch it.
type Activity struct{ turn *openTurn }

// Now is the turn's progress at this moment.
func (a *Activity) Now() Progress { return a.turn.progress() }

func (t *openTurn) progress() Progress {
	t.mu.Lock()
	defer t.mu.Unlock()

	progress := Progress{Started: t.started, Calls: t.callCount, Said: strings.TrimSpace(t.said.String())}
	if len(t.running) > 0 {
		latest := t.running[len(t.running)-1]
		progress.Tool = cmp.Or(t.calls[latest].title, "a tool")
	}
	return progress
}

// noteStatus forgets a call that has ended.
func (t *openTurn) noteStatus(id acp.ToolCallId, status acp.ToolCallStatus) {
	if status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed {
		t.running = slices.DeleteFunc(t.running, func(other acp.ToolCallId) bool { return other == id })
		delete(t.calls, id)
	}
}
