package command

import (
	"fmt"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/progress"
	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// status describes the chat's conversation, and then whatever else the chat has running.
func (w Work) status(tx *state.Tx, r request) provider.Outgoing {
	others := w.others(tx, r)

	text := "This chat has no conversation yet."
	if r.target.ID != "" {
		text = w.describe(tx, r, r.target)
	} else if len(others) == 0 {
		text = nothingRunning
	}

	if len(others) > 0 {
		text += "\n\n**Also running**"
	}
	for _, s := range others {
		name := markup.Literal(title(tx, r, s))
		if r.isOwner {
			name = numberedTitle(tx, r, s)
		}
		text += "\n" + name + " (" + w.condition(tx, s) + w.timeSoFar(s) + ")"
	}

	if undelivered := len(failedLetters(tx, r)); undelivered > 0 {
		text += fmt.Sprintf("\n\nAnswers that did not reach you: %d. %s sends them.", undelivered, r.typed("retry"))
	}
	return say(text)
}

func (w Work) describe(tx *state.Tx, r request, s state.Session) string {
	process := w.Sessions.Status(s.ID)
	waiting := tx.Queued(s.ID)
	if process.Busy {
		waiting = max(0, waiting-1)
	}

	chat := r.From.Address
	text := fmt.Sprintf("%s is %s. Messages waiting: %d.", project.Subject(tx, s, chat), w.condition(tx, s), waiting)

	// A tool's title and an error can quote the owner's files and paths.
	inOwnersChat := access.InOwnersChat(tx, s, chat)
	if process.Busy {
		text += "\nSo far" + w.timeSoFar(s)
	}
	if process.Busy && inOwnersChat && process.Progress.Tool != "" {
		text += ". Now: " + progress.Tool(w.Store.RedactIn(tx, process.Progress.Tool))
	}
	if s.LastError != "" && inOwnersChat {
		text += "\nLast error: " + markup.Literal(s.LastError)
	}
	return text
}

func (w Work) condition(tx *state.Tx, s state.Session) string {
	process := w.Sessions.Status(s.ID)
	switch {
	case s.Attached():
		return "attached"
	case w.Requests.Waiting(s.ID):
		return "waiting for an answer"
	case process.Busy:
		return "working"
	case process.Background:
		return "working in the background"
	case process.Alive:
		return "idle"
	case tx.Queued(s.ID) > 0:
		return "starting"
	}
	return "asleep, and wakes when you write"
}

// timeSoFar is "" unless a turn is running.
func (w Work) timeSoFar(s state.Session) string {
	process := w.Sessions.Status(s.ID)
	if !process.Busy || process.Progress.Started.IsZero() {
		return ""
	}
	return ": " + progress.Duration(w.Store.Clock().Since(process.Progress.Started))
}
