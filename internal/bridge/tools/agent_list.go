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

const (
	setAsideShown = 10
	usualPage     = 100
	largestPage   = 500
)

type sessionView struct {
	SessionID     string         `json:"sessionId"`
	Adapter       string         `json:"adapter,omitempty"`
	Label         string         `json:"label,omitempty"`
	Cwd           string         `json:"cwd,omitempty"`
	Alive         bool           `json:"alive"`
	Busy          bool           `json:"busy"`
	Background    bool           `json:"background,omitempty"`
	Queued        int            `json:"queued"`
	StartsAt      string         `json:"starts_at,omitempty"`
	SetAside      []setAsideView `json:"set_aside,omitempty"`
	SetAsideCount int            `json:"set_aside_count,omitempty"`
	LastError     string         `json:"last_error,omitempty"`
	Older         int            `json:"older,omitempty"`
}

type setAsideView struct {
	Text  string `json:"text"`
	Error string `json:"error"`
}

type listArgs struct {
	protocol.IgnoredArgs
	SessionID string `json:"sessionId,omitempty" jsonschema:"Show only this one"`
	Before    string `json:"before,omitempty" jsonschema:"The first sessionId of the last page, to get older ones"`
	Limit     int    `json:"limit,omitempty" jsonschema:"100 unless given, and at most 500"`
}

// list gives a page of sessions, oldest first. The first of them says how many older ones there are.
func (a Agents) list(_ call, args listArgs) ([]sessionView, error) {
	views := []sessionView{}
	var unknown error
	err := a.Store.View(func(tx *state.Tx) {
		var sessions []state.Session
		sessions, unknown = listed(tx, args)

		older := max(0, len(sessions)-pageSize(args.Limit))
		for _, s := range sessions[older:] {
			views = append(views, a.view(tx, s))
		}
		if older > 0 {
			views[0].Older = older
		}
	})
	return views, cmp.Or(err, unknown)
}

func pageSize(limit int) int {
	if limit <= 0 {
		return usualPage
	}
	return min(limit, largestPage)
}

func listed(tx *state.Tx, args listArgs) ([]state.Session, error) {
	if args.SessionID != "" {
		return state.Sessions.All(tx, state.KeyOf(args.SessionID)), nil
	}

	sessions := state.Sessions.All(tx, "")
	slices.SortStableFunc(sessions, func(x, y state.Session) int { return cmp.Compare(x.CreatedTs, y.CreatedTs) })
	if args.Before == "" {
		return sessions, nil
	}

	end := slices.IndexFunc(sessions, func(s state.Session) bool { return s.ID == args.Before })
	if end < 0 {
		return nil, fmt.Errorf("there is no session %q to list before", args.Before)
	}
	return sessions[:end], nil
}

func (a Agents) view(tx *state.Tx, s state.Session) sessionView {
	process := a.Sessions.Status(s.ID)
	view := sessionView{
		SessionID:  s.ID,
		Adapter:    s.Adapter,
		Label:      s.Label,
		Cwd:        s.Cwd,
		Alive:      process.Alive || s.Attached(),
		Busy:       process.Busy,
		Background: process.Background,
		Queued:     tx.Queued(s.ID),
		LastError:  s.LastError,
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
