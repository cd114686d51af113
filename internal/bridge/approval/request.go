package approval

import (
	"crypto/rand"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

const codeLength = 12

// The commands that buttons send. Each is followed by its request's code.
const (
	allowOnce   = "allow"
	allowAlways = "always"
	refuse      = "refuse"
	// choose is also followed by an option's number, or by nothing to end a choice of several.
	choose = "choose"
)

// openRequest is a request that waits for a person. Once it is open, only changes to the store touch
// it, and those run one at a time.
type openRequest struct {
	session.Request
	code      string
	sessionID string
	turn      uint64
	person    state.Person
	// grant is what "Allow for this conversation" would allow, if that is offered.
	grant grant

	notice state.Notice
	// text is the message without the hint on how to answer.
	text string
	// chosen holds the options that are ticked so far, in a choice of several.
	chosen   []int
	decision chan session.Decision
}

func newOpenRequest(s state.Session, turn state.Turn, request session.Request) *openRequest {
	// The owner is asked in the thread where they wrote.
	to := s.Owner.Address
	if turn.From.SameChat(to) && turn.From.Provider != "" {
		to = turn.From
	}

	return &openRequest{
		Request:   request,
		code:      rand.Text()[:codeLength],
		sessionID: s.ID,
		turn:      turn.Number,
		person:    *s.Owner,
		notice:    state.Notice{To: to},
		decision:  make(chan session.Decision, 1),
	}
}

func (r *openRequest) button(label, name string) provider.Button {
	return provider.Button{Label: label, Command: "/" + name + " " + r.code}
}

func (r *openRequest) withPermissionButtons(message provider.Outgoing) provider.Outgoing {
	message.Text += "\n\nTo refuse and say why, reply."
	message.Buttons = []provider.Button{r.button("Allow", allowOnce), r.button("Refuse", refuse)}

	if r.grant.id != "" {
		always := r.button("Allow for this conversation", allowAlways)
		always.Short = "Allow from now on"
		message.Buttons = append(message.Buttons, always)
		message.Text += " The last button allows " + r.grant.covers + " for the rest of this conversation."
	}
	return message
}

func (r *openRequest) withOutcome(outcome string) string { return r.text + "\n\n" + outcome }

func (r *openRequest) timeoutSentence() string {
	if r.Question != nil {
		return "No answer came, so the agent goes on without one."
	}
	return "No answer came, so the request was refused."
}

// isFor reports whether a person may answer. Whoever was asked may have stopped being the owner since.
func (r *openRequest) isFor(tx *state.Tx, person state.Person) bool {
	s, _ := state.Sessions.Get(tx, state.KeyOf(r.sessionID))
	return r.person.Is(person) && s.Owner != nil && s.Owner.Is(person)
}
