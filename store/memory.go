package store

import (
	"agentgram/internal/wire"
)

// maxRemembered bounds the writer's memory, in entries. When it is full it starts afresh.
const maxRemembered = 20_000

// stampedHead is the row of log_head. Every commit gives it a new stamp.
type stampedHead struct {
	wire.Head
	stamp int64
}

// memory is what the writer has loaded and saved since it last took the lock. It is true for as long as the log's
// head has its stamp, and every batch that relies on it checks that.
type memory struct {
	head    stampedHead
	members map[wire.MemberID]wire.Member
	tokens  map[wire.Actor]wire.Token // their UsedAt may be behind, and no rule reads it
	lastUse map[wire.Meter]int64
}

func newMemory() *memory {
	return &memory{
		members: map[wire.MemberID]wire.Member{},
		tokens:  map[wire.Actor]wire.Token{},
		lastUse: map[wire.Meter]int64{},
	}
}

// learn takes in a batch that has committed, and the head that it left.
func (m *memory) learn(ledger *wire.Ledger, changes *wire.Changes, head stampedHead) {
	if len(m.members)+len(m.tokens)+len(m.lastUse) > maxRemembered {
		*m = *newMemory()
	}
	m.head = head

	for member := range ledger.Members() {
		m.members[member.ID] = *member
	}
	for token := range ledger.Tokens() {
		m.tokens[token.Actor] = *token
	}
	for _, holder := range changes.EndedTokens {
		delete(m.tokens, holder)
	}
	for meter, reading := range ledger.Readings {
		m.lastUse[meter] = reading.Last
	}
}

// recallMembers puts the members and tokens that it has into a ledger, and returns the members still to be loaded.
func (m *memory) recallMembers(ledger *wire.Ledger, needs *wire.Needs) (missing []wire.MemberID) {
	for _, id := range needs.Members {
		if member, known := m.members[id]; known {
			ledger.LoadMember(member)
		} else if id != 0 {
			missing = append(missing, id)
		}
	}

	for _, holder := range needs.Tokens {
		if token, known := m.tokens[holder]; known {
			ledger.LoadToken(token)
		} else {
			missing = append(missing, holder.Member)
		}
	}
	return append(missing, needs.AllTokens...)
}
