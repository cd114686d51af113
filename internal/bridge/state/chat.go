package state

import "agentgram/internal/bridge/provider"

// The tables behind what a person does and sees in a chat.
const (
	Projects Table[Project] = "projects" // name
	Notices  Table[Notice]  = "notices"  // the message's key
	Pastes   Table[Paste]   = "pastes"   // AddressKey, sender
)

// Project is a folder in which the owner can start conversations from a chat.
type Project struct {
	Name string `json:"name"`
	Cwd  string `json:"cwd"`
	// Adapter, if empty, is the one that the chat already uses.
	Adapter     string      `json:"adapter,omitempty"`
	Permissions Permissions `json:"permissions"`
}

// Notice is a message in a chat that is yet to get its last edit.
type Notice struct {
	To  provider.Address `json:"to"`
	Key string           `json:"key"`
	// AfterRestart is what the message is changed to if the bridge stops before that edit.
	AfterRestart string `json:"afterRestart"`
}

// Paste is a long message that waits for the parts which its app may have split off.
type Paste struct {
	SessionID string `json:"sessionId"`
	Sender    Person `json:"sender"`
	Turn      Turn   `json:"turn"`
	// CutInWord says that the next part goes on without a break.
	CutInWord bool `json:"cutInWord,omitempty"`
	// DueTs is when it stops waiting and becomes a turn.
	DueTs int64 `json:"dueTs"`
}
