package route

import (
	"agentgram/internal/bridge/approval"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/queue"
	"agentgram/internal/bridge/state"
)

// Intake gives a whole message to its session.
type Intake struct {
	Queue     queue.Queue
	Approvals *approval.Approvals
	Outbox    *outbox.Outbox
}

// add queues a turn, unless the session was waiting for its sender and takes the words as their answer.
func (i Intake) add(tx *state.Tx, s state.Session, sender state.Person, turn state.Turn) error {
	taken := !turn.Aside && i.Approvals.AnswerInWords(tx, s.ID, sender, turn)
	if taken {
		return nil
	}

	return i.queueOrSetAside(tx, s, turn)
}
