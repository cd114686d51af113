// Package host is the bridge as its sessions see it: what a process is started with, and what
// happens before, during and after each turn.
package host

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"agentgram/internal/bridge/approval"
	"agentgram/internal/bridge/files"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/progress"
	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// typingInterval is a little less than apps show the typing sign for.
const typingInterval = 4 * time.Second

// Host is a session.Host. Each of its parts has some of the methods.
type Host struct {
	Processes
	Turns
	*approval.Approvals
}

// Turns ties a session's turns to the chats that they came from.
type Turns struct {
	Store     *state.Store
	Providers provider.Set
	Downloads files.Downloads
	Outbox    *outbox.Outbox
	Progress  progress.Reporter
}

// Compose saves a turn's files, and says who wrote it where the agent could not otherwise tell.
func (t Turns) Compose(ctx context.Context, s state.Session, turn state.Turn) session.Prompt {
	prompt := t.Downloads.Prompt(ctx, s.ID, turn)
	from := turn.From
	if from.Contact == "" {
		return prompt
	}

	var shared bool
	_ = t.Store.View(func(tx *state.Tx) { shared = tx.Shared(s.ID, from.Contact) })
	if readsAsCommand(prompt.Text) || (shared && !turn.FromWire) {
		prompt.Text = fmt.Sprintf("[From %q on %q, alias %q]\n%s", from.Contact, from.Source, from.Alias, prompt.Text)
	}
	return prompt
}

// readsAsCommand reports whether an adapter might obey a prompt itself, with no permission
// request, as Claude's does "/plugin install". A line before the text prevents that.
func readsAsCommand(text string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	return strings.HasPrefix(text, "/") || strings.HasPrefix(text, "$")
}

// Attend shows the typing sign, and in a long turn its progress, while an answer is on its way.
func (t Turns) Attend(ctx context.Context, s state.Session, turn state.Turn, activity *session.Activity) {
	p, inChat := t.Providers[turn.From.Provider]
	if !inChat || !turn.AutoReply {
		return
	}

	var reporting sync.WaitGroup
	defer reporting.Wait()
	reporting.Go(func() { t.Progress.Follow(ctx, s, turn, activity.Now) })

	for ctx.Err() == nil {
		if err := p.Typing(ctx, turn.From, turn.Ref); err != nil {
			return
		}
		_ = t.Store.Clock().Sleep(ctx, typingInterval)
	}
}

// Finish posts a turn's answer to its chat. A person who wrote is never left with silence.
func (t Turns) Finish(tx *state.Tx, s state.Session, turn state.Turn, outcome session.Outcome) {
	if !provider.Blank(outcome.Answer) {
		t.Tell(tx, s, turn, outcome.Answer)
	}

	switch {
	case outcome.Failure != "":
		t.Tell(tx, s, turn, failureText(s, turn, outcome.Failure))
	case outcome.CutShort != "":
		t.Tell(tx, s, turn, outcome.CutShort)
	case provider.Blank(outcome.Answer) && !turn.Answered && !turn.FromWire:
		t.Tell(tx, s, turn, "The agent finished without writing an answer.")
	}
}

func failureText(s state.Session, turn state.Turn, failure string) string {
	text := "The agent could not handle that message. It has been set aside, not lost."

	// An error can quote the owner's files and paths.
	if s.Owner == nil || !s.Owner.SameChat(turn.From) {
		return text
	}
	return text + " Send /retry to try again.\nThe cause: " + failure
}

// Tell posts text to a turn's chat, if answers go there.
func (t Turns) Tell(tx *state.Tx, s state.Session, turn state.Turn, text string) {
	if turn.AutoReply {
		t.Outbox.Say(tx, turn.From, s.ID, project.Heading(tx, s, turn.From)+text)
	}
}
