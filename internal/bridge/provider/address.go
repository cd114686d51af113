package provider

// Address names a conversation: a contact on one account, and perhaps a topic or thread there.
type Address struct {
	Provider string `json:"provider,omitempty"`
	Alias    string `json:"alias"`
	Source   string `json:"source"`
	Contact  string `json:"contactRef"`
	Thread   string `json:"thread,omitempty"`
}

// Chat returns the address without its thread.
func (a Address) Chat() Address {
	a.Thread = ""
	return a
}

// SameChat reports whether two addresses name one chat, whichever thread and provider they give.
func (a Address) SameChat(other Address) bool {
	return a.Alias == other.Alias && a.Source == other.Source && a.Contact == other.Contact
}

// PrivateChats is a provider on which a person can also write in chats that others read.
type PrivateChats interface {
	// PrivateChat is the bot's chat with only this person, who wrote at the given address.
	PrivateChat(wroteAt Address, person string) Address
}
