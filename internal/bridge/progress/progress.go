// Package progress keeps a long turn from being silent: one message in its chat shows the current tool
// and the time so far.
package progress

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/notice"
	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

const (
	// interval is the least time between two edits. A Telegram group takes 20 requests a minute in all.
	interval = 5 * time.Second
	// clockInterval is the time between edits that would only move the clock.
	clockInterval = 30 * time.Second
	// withoutEdits is how long a turn runs before an app that cannot edit gets its one message.
	withoutEdits = time.Minute
	maxTool      = 80
)

// Requests knows which sessions wait for a person.
type Requests interface{ Waiting(sessionID string) bool }

// Reporter shows the progress of turns.
type Reporter struct {
	Store    *state.Store
	Notices  notice.Notices
	Requests Requests
	// After is how long a turn runs before it gets a message. With zero, none does.
	After time.Duration
}

// Follow reports on a turn until ctx ends with it.
func (r Reporter) Follow(ctx context.Context, s state.Session, turn state.Turn, now func() session.Progress) {
	if r.After == 0 || s.Stranger {
		return
	}

	t := &turnReport{Reporter: r, session: s, turn: turn, now: now, notice: state.Notice{To: turn.From}}
	if r.Notices.CanEdit(turn.From) {
		t.keepCurrent(ctx)
		return
	}
	// Other providers lead to programs, or to text messages that are paid for one by one.
	if r.Notices.Providers[turn.From.Provider].Traits().ChatApp {
		t.sayOnce(ctx)
	}
}

// turnReport is the message of one turn.
type turnReport struct {
	Reporter
	session state.Session
	turn    state.Turn
	now     func() session.Progress
	notice  state.Notice
}

// awaitSilence waits until the turn is old enough, and is not itself waiting for the person.
func (t *turnReport) awaitSilence(ctx context.Context, age time.Duration) error {
	clock := t.Store.Clock()
	err := clock.Sleep(ctx, age-clock.Since(t.now().Started))
	for err == nil && t.Requests.Waiting(t.session.ID) {
		err = clock.Sleep(ctx, interval)
	}
	return err
}

func (t *turnReport) sayOnce(ctx context.Context) {
	if t.awaitSilence(ctx, max(t.After, withoutEdits)) != nil {
		return
	}

	text := t.text(t.activity()) + "\n\nSend /status for news, or /stop."
	t.update(func(tx *state.Tx) {
		message := provider.Outgoing{Text: t.prefix(tx) + text}
		t.Notices.Outbox.PostFleeting(tx, t.turn.From, t.session.ID, message)
	})
}

func (t *turnReport) keepCurrent(ctx context.Context) {
	if t.awaitSilence(ctx, t.After) != nil {
		return
	}

	clock := t.Store.Clock()
	shown := t.activity()
	shownAt := clock.Now()
	t.update(func(tx *state.Tx) {
		t.notice.AfterRestart = t.prefix(tx) + "Interrupted when the bridge stopped."
		t.notice = t.Notices.Post(tx, t.notice, t.session.ID, provider.Outgoing{Text: t.prefix(tx) + t.text(shown)})
	})

	for clock.Sleep(ctx, interval) == nil {
		activity := t.activity()
		if activity == shown && clock.Since(shownAt) < clockInterval {
			continue
		}

		shown = activity
		shownAt = clock.Now()
		t.update(func(tx *state.Tx) {
			t.Notices.Edit(tx, t.notice, provider.Outgoing{Text: t.prefix(tx) + t.text(activity)})
		})
	}

	t.update(func(tx *state.Tx) { t.Notices.Close(tx, t.notice, t.prefix(tx)+t.lastText(ctx, tx)) })
}

// update drops the error of a state that cannot be written. The store reports that itself, and the
// turn does not depend on its progress message.
func (t *turnReport) update(change func(*state.Tx)) {
	_ = t.Store.Update(func(tx *state.Tx) error {
		change(tx)
		return nil
	})
}

func (t *turnReport) prefix(tx *state.Tx) string { return project.Prefix(tx, t.session, t.turn.From) }

// activity names the tool only to the owner, since its title can quote their files.
func (t *turnReport) activity() string {
	if t.Requests.Waiting(t.session.ID) {
		return waitsForAnswer
	}

	var forOwner bool
	err := t.Store.View(func(tx *state.Tx) { forOwner = access.InOwnersChat(tx, t.session, t.turn.From) })
	if err != nil || !forOwner {
		return ""
	}
	return Tool(t.Store.Redact(t.now().Tool))
}

func (t *turnReport) elapsed() string { return Duration(t.Store.Clock().Since(t.now().Started)) }

func (t *turnReport) text(activity string) string {
	return "Working for " + t.elapsed() + "\n" + activity
}

func (t *turnReport) lastText(ended context.Context, tx *state.Tx) string {
	switch {
	case errors.Is(context.Cause(ended), session.ErrTurnDone):
		return "Worked for " + t.elapsed() + "."
	case state.SetAside.Has(tx, state.TurnKey(t.session.ID, t.turn.Number)):
		return "Stopped after " + t.elapsed() + "."
	}
	return "Interrupted after " + t.elapsed() + "."
}

// waitsForAnswer stands in place of the tool while a request or a question is open.
const waitsForAnswer = "Waiting for your answer"

// Tool shows the title of a call on one short line.
func Tool(title string) string { return markup.Literal(markup.Excerpt(title, maxTool)) }

// Duration writes a time as a person would say it.
func Duration(d time.Duration) string {
	seconds := int(d.Seconds())
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm %ds", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%dh %dm", seconds/3600, seconds/60%60)
}
