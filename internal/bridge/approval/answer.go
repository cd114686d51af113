package approval

import (
	"cmp"
	"slices"
	"strings"

	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// maxEcho is how much of a typed answer is repeated under its request.
const maxEcho = 100

// IsAnswer reports whether a command has the form of an answer to a request.
func IsAnswer(c command.Command) bool {
	code, option, _ := strings.Cut(c.Argument, " ")
	if len(code) != codeLength {
		return false
	}
	return c.Name == choose || (option == "" && slices.Contains([]string{allowOnce, allowAlways, refuse}, c.Name))
}

// Result is what came of an answer.
type Result int

const (
	Decided Result = iota
	// NotOpen means that no request has the answer's code, or has it any longer.
	NotOpen
	// NotTheirs means that the request was put to someone else, or has no such button.
	NotTheirs
)

// Answer decides a request, once, if it comes from the person who was asked.
func (a *Approvals) Answer(tx *state.Tx, from state.Person, answer command.Command) Result {
	code, option, _ := strings.Cut(strings.ToUpper(answer.Argument), " ")
	stored, open := a.open.Load(code)
	if !open {
		binding, bound := tx.AnyBinding(from.Address)
		if bound && cmp.Or(binding.Person, binding.Contact) == from.ID {
			a.Notices.Outbox.Say(tx, from.Address, "", "That request is no longer open.")
		}
		return NotOpen
	}

	r := stored.(*openRequest)
	isQuestion := r.Question != nil
	if !r.isFor(tx, from) || isQuestion != (answer.Name == choose) {
		return NotTheirs
	}

	switch answer.Name {
	case choose:
		return a.choose(tx, r, option)
	case refuse:
		a.decide(tx, r, session.Decision{}, "Refused.")
	case allowOnce:
		a.decide(tx, r, session.Decision{Allowed: true}, "Allowed.")
	case allowAlways:
		if r.grant.id == "" {
			return NotTheirs
		}
		r.grant.store(tx, r.sessionID)
		a.decide(tx, r, session.Decision{Allowed: true}, "Allowed for this conversation: "+r.grant.covers+".")
	}
	return Decided
}

// decide closes a request. The outcome goes under it or, where nothing can be edited, after it.
func (a *Approvals) decide(tx *state.Tx, r *openRequest, decision session.Decision, outcome string) {
	a.open.Delete(r.code)
	r.decision <- decision

	a.Notices.Close(tx, r.notice, r.withOutcome(outcome))
	if !a.Notices.CanEdit(r.notice.To) {
		a.Notices.Outbox.Say(tx, r.notice.To, r.sessionID, outcome)
	}
}

// AnswerInWords takes what a person typed to a session while it waited for them. That refuses its
// requests, and answers its question. It reports whether the agent has been given the words. If not,
// they are the caller's to queue as a turn.
func (a *Approvals) AnswerInWords(tx *state.Tx, sessionID string, from state.Person, typed state.Turn) bool {
	// Files and other people's words need the care that a turn gets.
	plain := len(typed.Files) == 0 && !typed.Untrusted && !provider.Blank(typed.Text)
	echo := markup.Literal(markup.Excerpt(typed.Text, maxEcho))

	var given bool
	for _, r := range a.openFor(sessionID) {
		if !r.isFor(tx, from) {
			continue
		}

		var decision session.Decision
		if plain && r.TakesWords && !given && keepWords(tx, r, typed.Text) {
			decision.Words = typed.Text
			given = true
		}

		outcome := "Refused"
		if r.Question != nil {
			outcome = "Answered"
			decision.Choices = r.chosen
			decision.Allowed = decision.Words != "" || len(r.chosen) > 0
		}
		switch {
		case !plain:
			outcome += " by your message."
		case len(r.chosen) > 0:
			outcome += ": " + r.chosenLabels() + ", " + echo
		default:
			outcome += ": " + echo
		}
		a.decide(tx, r, decision, outcome)
	}
	return given
}

// keepWords adds them to the turn that asked, so that its repeat after a crash has them too. It fails
// if that turn has ended.
func keepWords(tx *state.Tx, r *openRequest, words string) bool {
	note := "[You then asked for permission, and were refused with these words:]"
	if r.Question != nil {
		note = "[You then asked a question, and were given this answer:]"
	}

	return state.Turns.Edit(tx, state.TurnKey(r.sessionID, r.turn), func(turn *state.Turn) {
		turn.Text += "\n\n" + note + "\n" + words
	})
}
