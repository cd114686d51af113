package tools

import (
	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
	"agentgram/internal/protocol"
)

// Outbox has the tools for the messages that have not been delivered.
type Outbox struct{ Store *state.Store }

func (o Outbox) register(r registry) {
	add(r, "outbox_list", reads, o.list,
		"List the answers that wait to be sent, and those that could not be delivered.")
}

type letterView struct {
	Status    string `json:"status"`
	Provider  string `json:"provider"`
	Alias     string `json:"alias"`
	Contact   string `json:"contact_ref"`
	SessionID string `json:"sessionId,omitempty"`
	Text      string `json:"text,omitempty"`
	Attempts  int    `json:"attempts"`
	Error     string `json:"error,omitempty"`
	CreatedAt string `json:"createdAt"`
}

func viewLetter(letter state.Letter, status string) letterView {
	return letterView{
		Status:    status,
		Provider:  letter.To.Provider,
		Alias:     letter.To.Alias,
		Contact:   letter.To.Contact,
		SessionID: letter.SessionID,
		Text:      letter.Message.Text,
		Attempts:  letter.Failures,
		Error:     letter.Error,
		CreatedAt: clock.Format(letter.CreatedTs),
	}
}

func (o Outbox) list(call, protocol.IgnoredArgs) ([]letterView, error) {
	views := []letterView{}
	err := o.Store.View(func(tx *state.Tx) {
		for _, letter := range state.Outbox.Scan(tx, "") {
			views = append(views, viewLetter(letter, "waiting"))
		}
		for _, letter := range state.Failed.Scan(tx, "") {
			views = append(views, viewLetter(letter, "failed"))
		}
	})
	return views, err
}
