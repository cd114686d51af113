package state

// DeleteSession removes a session with its turns and bindings. The caller stops its process first.
// Its folders go later, by way of the note in Deleted.
func (tx *Tx) DeleteSession(id string) {
	for _, binding := range tx.BindingsOf(id) {
		key := AddressKey(binding.Address)
		bound.Delete(tx, KeyOf(id)+key)
		Bindings.Delete(tx, key)
	}
	for _, table := range []Table[Turn]{Turns, SetAside} {
		for key := range table.Scan(tx, KeyOf(id)) {
			table.Delete(tx, key)
		}
	}

	for key, paste := range Pastes.Scan(tx, "") {
		if paste.SessionID == id {
			Pastes.Delete(tx, key)
		}
	}

	queues.Delete(tx, KeyOf(id))
	Sessions.Delete(tx, KeyOf(id))
	Deleted.Put(tx, KeyOf(id), Deletion{SessionID: id, Ts: tx.Now()})
}

// Deletion is the note that a deleted session leaves.
type Deletion struct {
	SessionID string `json:"sessionId"`
	Ts        int64  `json:"ts"`
}

// WasDeleted reports whether a session was deleted. An attached one can come back under the same id.
func (tx *Tx) WasDeleted(id string) bool {
	return Deleted.Has(tx, KeyOf(id)) && !Sessions.Has(tx, KeyOf(id))
}

// LastUsedTs is when a session last ended a turn, or else when it was made.
func (s Session) LastUsedTs() int64 { return max(s.CreatedTs, s.UsedTs) }
