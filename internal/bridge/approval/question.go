package approval

import (
	"slices"
	"strconv"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
	"agentgram/internal/text/invisible"
)

// maxLabel is the longest name of an option, in characters.
const maxLabel = 100

// literal shows an agent's words as they are, so that they cannot pass for the bridge's.
func literal(text string) string { return markup.Literal(invisible.Spell(text)) }

func label(option session.Option) string {
	return markup.Excerpt(invisible.Spell(option.Label), maxLabel)
}

// questionText lists only the options that say more than their buttons do.
func questionText(subject string, question session.Question) string {
	text := subject + " has a question\n\n" + literal(question.Text)

	var described []string
	for _, option := range question.Options {
		if option.Description != "" {
			described = append(described, "- **"+markup.Literal(label(option))+"**: "+literal(option.Description))
		}
	}
	if len(described) > 0 {
		text += "\n\n" + strings.Join(described, "\n")
	}
	return text
}

func (r *openRequest) questionMessage() provider.Outgoing {
	var buttons []provider.Button
	for i, option := range r.Question.Options {
		button := r.button(label(option), choose)
		button.Command += " " + strconv.Itoa(i+1)
		buttons = append(buttons, button)
	}

	var hints []string
	if r.Question.Multiple {
		buttons = append(buttons, r.button("Done", choose))
		hints = append(hints, "Press all that apply, then Done.")
	}
	if r.TakesWords {
		hints = append(hints, "You can also reply in your own words.")
	}
	if len(r.chosen) > 0 {
		hints = []string{r.soFar()}
	}
	return provider.Outgoing{Text: r.withOutcome(strings.Join(hints, " ")), Buttons: buttons}
}

func (r *openRequest) soFar() string { return "So far: " + r.chosenLabels() + ". Press Done to send." }

func (r *openRequest) chosenLabels() string {
	if len(r.chosen) == 0 {
		return "none"
	}

	var labels []string
	for _, i := range r.chosen {
		labels = append(labels, markup.Literal(label(r.Question.Options[i])))
	}
	return strings.Join(labels, ", ")
}

// choose takes the press of an option's button. In a choice of several, a second press takes it back.
func (a *Approvals) choose(tx *state.Tx, r *openRequest, option string) Result {
	isDone := option == "" && r.Question.Multiple
	if !isDone {
		number, err := strconv.Atoi(option)
		if err != nil || number < 1 || number > len(r.Question.Options) {
			return NotTheirs
		}
		r.toggle(number - 1)
	}

	switch {
	case isDone || !r.Question.Multiple:
		a.decide(tx, r, session.Decision{Allowed: true, Choices: r.chosen}, "Answered: "+r.chosenLabels())
	case a.Notices.CanEdit(r.notice.To):
		a.Notices.Edit(tx, r.notice, r.questionMessage())
	default:
		a.Notices.Outbox.Say(tx, r.notice.To, r.sessionID, r.soFar())
	}
	return Decided
}

func (r *openRequest) toggle(option int) {
	at := slices.Index(r.chosen, option)
	if at < 0 {
		r.chosen = append(r.chosen, option)
		return
	}
	r.chosen = slices.Delete(r.chosen, at, at+1)
}
