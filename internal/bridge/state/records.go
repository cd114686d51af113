package state

import (
	"agentgram/internal/bridge/provider"
	"agentgram/internal/wire"
)

// The tables, each with what its keys are made of. Fields that end in Ts are Unix milliseconds.
const (
	meta Table[string] = "meta"

	Credentials Table[provider.Credential] = "credentials" // name
	Imports     Table[Import]              = "imports"     // alias
	Endpoints   Table[Endpoint]            = "endpoints"   // slug
	Watchers    Table[Watcher]             = "watchers"    // id
	Cursors     Table[Cursor]              = "cursors"     // provider, alias, source

	Bindings Table[Binding] = "bindings" // AddressKey
	bound    Table[string]  = "bound"    // session, AddressKey; the contact
	revoked  Table[int64]   = "revoked"  // provider, alias, contact; when they were cut off

	Sessions Table[Session] = "sessions" // id
	queues   Table[queue]   = "queues"   // session
	Turns    Table[Turn]    = "turns"    // session, then the turn's number
	SetAside Table[Turn]    = "setAside" // the same

	Seen   Table[int64]  = "seen"   // channel, source, contact, message id; when it first came
	Sent   Table[Origin] = "sent"   // AddressKey of the chat, message ref
	Outbox Table[Letter] = "outbox" // AddressKey of the chat, then the letter's number
	Failed Table[Letter] = "failed" // the letter's number

	Editable Table[Posted]   = "editable" // the message's key
	Doubts   Table[Doubt]    = "doubts"   // AddressKey of the chat, a random id
	Offers   Table[Binding]  = "offers"   // AddressKey; the binding that a reply to a partly sent message makes
	Deleted  Table[Deletion] = "deleted"  // session

	Posts   Table[Origin]  = "posts"   // wire, post id
	Drafts  Table[Draft]   = "drafts"  // wire, the post's key
	Wakings Table[[]int64] = "wakings" // wire, thread; the times of its recent turns
	Awards  Table[Award]   = "awards"  // wire, task id
	Holds   Table[string]  = "holds"   // wire, task id; the session that works on it
)

// Import is an MCP server that the bridge calls.
type Import struct {
	ID      string          `json:"id"`
	Alias   string          `json:"alias"`
	AddedAt string          `json:"addedAt"`
	Server  provider.Server `json:"server"`
}

// Person is someone in a chat. In a group, their id is not the contact.
type Person struct {
	provider.Address
	ID string `json:"id"`
}

// Is reports whether two values name one person in one chat.
func (p Person) Is(other Person) bool { return p.ID == other.ID && p.SameChat(other.Address) }

// Origin is the session that wrote a message or a post.
type Origin struct {
	SessionID string `json:"sessionId"`
	Ts        int64  `json:"ts"`
	// ReplyTo is the chat in which a post was asked for, and which hears what comes of it.
	ReplyTo provider.Address `json:"replyTo,omitzero"`
}

// SentKey identifies a message that was sent to a chat, by the chat's own id for it.
func SentKey(chat provider.Address, ref string) Key { return AddressKey(chat.Chat()) + KeyOf(ref) }

// OwnKey identifies in Sent a message that the bridge wrote itself, for no session.
func OwnKey(chat provider.Address, ref string) Key { return SentKey(chat, "own/"+ref) }

// Letter is a message on its way to a chat, or one that could not be delivered.
type Letter struct {
	Number    uint64            `json:"number"`
	To        provider.Address  `json:"to"`
	SessionID string            `json:"sessionId,omitempty"`
	Message   provider.Outgoing `json:"message"`
	StepsDone int               `json:"stepsDone,omitempty"`
	Failures  int               `json:"failures,omitempty"`
	Error     string            `json:"error,omitempty"`
	CreatedTs int64             `json:"createdTs"`

	// Lasting marks buttons that still mean something after a restart. Fleeting marks any letter that does not.
	Lasting  bool `json:"lasting,omitempty"`
	Fleeting bool `json:"fleeting,omitempty"`
	// Edits is the key of the message that this one replaces.
	Edits string `json:"edits,omitempty"`
	// FailedTs is when it was given up.
	FailedTs int64 `json:"failedTs,omitempty"`
}

// Key orders a chat's letters as they were posted.
func (l Letter) Key() Key { return AddressKey(l.To.Chat()).Then(l.Number) }

// Award is a task that was awarded, and is yet to be taken up.
type Award struct {
	ID wire.ID `json:"id"`
}

// Draft is a write to the wire whose outcome is not yet stored.
type Draft struct {
	Origin
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
}

// FinishedTask reports whether a session was for a task that it no longer holds.
func (tx *Tx) FinishedTask(session string) bool {
	s, _ := Sessions.Get(tx, KeyOf(session))
	if s.Task == nil {
		return false
	}

	holder, _ := Holds.Get(tx, KeyOf(s.Task.Wire, s.Task.ID))
	return holder != session
}
