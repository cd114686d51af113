package state

import "agentgram/internal/bridge/provider"

// Binding ties a conversation to the session that gets its messages.
type Binding struct {
	provider.Address
	SessionID  string `json:"sessionId"`
	Mode       Mode   `json:"mode"`
	LastSeenTs int64  `json:"lastSeenTs"`
	// Person is the one member of a group who may approve requests and give commands.
	Person string `json:"person,omitempty"`
}

// AddressKey identifies a conversation, whichever provider carries it.
func AddressKey(a provider.Address) Key { return KeyOf(a.Alias, a.Source, a.Contact, a.Thread) }

// Bind stores a binding, and keeps the index of each session's bindings in step.
func (tx *Tx) Bind(binding Binding) {
	key := AddressKey(binding.Address)
	previous, _ := Bindings.Get(tx, key)
	if previous.SessionID != binding.SessionID {
		bound.Delete(tx, KeyOf(previous.SessionID)+key)
		bound.Put(tx, KeyOf(binding.SessionID)+key, binding.Contact)
	}
	Bindings.Put(tx, key, binding)
	Offers.Delete(tx, AddressKey(binding.Chat()))
}

// Unbind removes a binding and, for a whole chat, those of its threads. It reports whether there was any.
func (tx *Tx) Unbind(address provider.Address) (found bool) {
	Offers.Delete(tx, AddressKey(address.Chat()))

	prefix := AddressKey(address)
	if address.Thread == "" {
		prefix = KeyOf(address.Alias, address.Source, address.Contact)
	}

	for key, binding := range Bindings.Scan(tx, prefix) {
		bound.Delete(tx, KeyOf(binding.SessionID)+key)
		found = Bindings.Delete(tx, key)
	}
	return found
}

// AnyBinding returns a binding of this chat or of a thread in it.
func (tx *Tx) AnyBinding(chat provider.Address) (Binding, bool) {
	return Bindings.First(tx, KeyOf(chat.Alias, chat.Source, chat.Contact))
}

// BindingsOf lists a session's bindings.
func (tx *Tx) BindingsOf(session string) []Binding {
	var all []Binding
	for key := range bound.Scan(tx, KeyOf(session)) {
		address := key[len(KeyOf(session)):]
		if binding, ok := Bindings.Get(tx, address); ok {
			all = append(all, binding)
		}
	}
	return all
}

// Shared reports whether a session is bound to someone other than this contact.
func (tx *Tx) Shared(session, contact string) bool {
	for _, other := range bound.Scan(tx, KeyOf(session)) {
		if other != contact {
			return true
		}
	}
	return false
}
