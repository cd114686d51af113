package state

import "agentgram/internal/bridge/provider"

// Posted is where a letter's last part went, so that it can be edited.
type Posted struct {
	To  provider.Address `json:"to"`
	Ref string           `json:"ref"`
	Ts  int64            `json:"ts"`
}

// Doubt is a part that may be in a chat under an id which the bridge never learnt. It is stored
// before each request, and removed when the provider answers.
type Doubt struct {
	SessionID string `json:"sessionId"`
	// Text is that of the whole message.
	Text string `json:"text"`
	Ts   int64  `json:"ts"`
}

// MarkAnswered notes that a session has itself written to a chat, about the turns that it has seen from there.
func (tx *Tx) MarkAnswered(session string, chat provider.Address) {
	for key, turn := range Turns.Scan(tx, KeyOf(session)) {
		if !turn.Started {
			return
		}
		if turn.From.SameChat(chat) {
			turn.Answered = true
			Turns.Put(tx, key, turn)
		}
	}
}
