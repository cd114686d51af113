package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
	"agentgram/internal/protocol"
)

const setAsideShown = 10

type sessionView struct {
	SessionID     string         `json:"sessionId"`
	Adapter       string         `json:"adapter,omitempty"`
	Label         string         `json:"label,omitempty"`
	Cwd           string         `json:"cwd,omitempty"`
	Alive         bool           `json:"alive"`
	Busy          bool           `json:"busy"`
	Queued        int            `json:"queued"`
	StartsAt      string         `json:"starts_at,omitempty"`
	SetAside      []setAsideView `json:"set_aside,omitempty"`
	SetAsideCount int            `json:"set_aside_count,omitempty"`
	LastError     string         `json:"last_error,omitempty"`
}

type setAsideView struct {
	Text  string `json:"text"`
	Error string `json:"error"`
}

func (a Agents) list(call, protocol.IgnoredArgs) ([]sessionView, error) {
	views := []sessionView{}
	err := a.Store.View(func(tx *state.Tx) {
		sessions := state.Sessions.All(tx, "")
		slices.SortStableFunc(sessions, func(x, y state.Session) int { return cmp.Compare(x.CreatedTs, y.CreatedTs) })
		for _, s := range sessions {
			views = append(views, a.view(tx, s))
		}
	})
	return views, err
}

func (a Agents) view(tx *state.Tx, s state.Session) sessionView {
	process := a.Sessions.Status(s.ID)
	view := sessionView{
		SessionID: s.ID,
		Adapter:   s.Adapter,
		Label:     s.Label,
		Cwd:       s.Cwd,
		Alive:     process.Alive || s.Attached(),
		Busy:      process.Busy,
		Queued:    tx.Queued(s.ID),
		LastError: s.LastError,
	}
	if s.NotBeforeTs > tx.Now() {
		view.StartsAt = clock.Format(s.NotBeforeTs)
	}

	for _, turn := range state.SetAside.Scan(tx, state.KeyOf(s.ID)) {
		view.SetAsideCount++
		if view.SetAsideCount <= setAsideShown {
			// Only the first line is shown, which for a turn from the wire holds no author's words.
			line, _, _ := strings.Cut(turn.Text, "\n")
			view.SetAside = append(view.SetAside, setAsideView{Text: fmt.Sprintf("%.200s", line), Error: turn.Error})
		}
	}
	return view
}
