package state

import "agentgram/internal/bridge/provider"

func contactKey(a provider.Address) Key { return KeyOf(a.Provider, a.Alias, a.Contact) }

// Revoke has the bridge send nothing more to a contact of an account, in any channel or thread.
func (tx *Tx) Revoke(contact provider.Address) { revoked.Put(tx, contactKey(contact), tx.Now()) }

// Restore undoes Revoke.
func (tx *Tx) Restore(contact provider.Address) { revoked.Delete(tx, contactKey(contact)) }

// Revoked reports whether a contact was cut off, and has not been let in again since.
func (tx *Tx) Revoked(contact provider.Address) bool { return revoked.Has(tx, contactKey(contact)) }

// RevokedReason is given for each turn and message that a revocation stops.
const RevokedReason = "this contact is no longer let in"
