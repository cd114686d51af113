package state

import (
	"errors"

	"agentgram/internal/bridge/provider"
)

// MaxQueue is the most turns that one session can have waiting.
const MaxQueue = 1000

// maxOverflow is how many more turns are set aside while a queue stays full.
const maxOverflow = 10_000

// ErrQueueFull refuses a turn beyond MaxQueue.
var ErrQueueFull = errors.New("queue_full")

// Permissions say what happens when an agent asks before using a tool.
type Permissions string

const (
	Deny  Permissions = "deny"
	Ask   Permissions = "ask"
	Allow Permissions = "allow"
)

// Agent is what it takes to start a session. With no adapter, the session is attached: it runs
// elsewhere and fetches its turns.
type Agent struct {
	Adapter     string      `json:"adapter,omitempty"`
	Cwd         string      `json:"cwd,omitempty"`
	Label       string      `json:"label,omitempty"`
	Permissions Permissions `json:"permissions,omitempty"`
	Servers     []Server    `json:"servers,omitempty"`
	// Contacts may be written to without being bound. An empty field matches anything.
	Contacts []provider.Address `json:"contacts,omitempty"`
	// Stranger marks a session that works for someone whom the owner has not named.
	Stranger bool `json:"stranger,omitempty"`
}

// Server is an MCP server for an agent.
type Server struct {
	provider.Server
	Name          string `json:"name"`
	CredentialRef string `json:"credentialRef,omitempty"`
}

// Session is one conversation with an agent, across any number of processes.
type Session struct {
	Agent
	ID        string `json:"id"`
	CreatedTs int64  `json:"createdTs"`
	// NotBeforeTs holds back a session that was spawned over its watcher's hourly limit.
	NotBeforeTs int64 `json:"notBeforeTs,omitempty"`
	// UsedTs is when a turn of it last ended.
	UsedTs int64 `json:"usedTs,omitempty"`
	// StartedIn is the chat whose message or command made it, if any.
	StartedIn provider.Address `json:"startedIn,omitzero"`
	// Owner answers its permission requests: the first person bound to it.
	Owner *Person `json:"owner,omitempty"`
	// Task is set for a session that works on a task from the wire, under the guard.
	Task *Task `json:"task,omitempty"`

	// Title is the start of its first message from a chat, and Number what /switch knows it by.
	Title  string `json:"title,omitempty"`
	Number uint64 `json:"number,omitempty"`
	// Grants identify what its owner has allowed for the whole conversation.
	Grants []string `json:"grants,omitempty"`

	// Conversation is the agent's own id for it, known once it has had a turn.
	Conversation string `json:"conversation,omitempty"`
	// Forgot means that the agent has yet to be told that its history is gone.
	Forgot    bool   `json:"forgot,omitempty"`
	Fetched   bool   `json:"fetched,omitempty"`
	LastError string `json:"lastError,omitempty"`
}

// Attached reports whether the session runs elsewhere and fetches its turns.
func (s Session) Attached() bool { return s.Adapter == "" }

// Task is a hold on the wire.
type Task struct {
	Wire    string `json:"wire"`
	ID      string `json:"id"`
	Attempt int    `json:"attempt"`
	// IsStep says that it is a step of a plan.
	IsStep bool `json:"isStep,omitempty"`
}

// Turn is one user message for a session.
type Turn struct {
	Number uint64          `json:"number"`
	Text   string          `json:"text"`
	Files  []provider.File `json:"files,omitempty"`
	// From is where it came from, and where its answer goes if AutoReply is set.
	From      provider.Address `json:"from,omitzero"`
	Ref       string           `json:"ref,omitempty"`
	AutoReply bool             `json:"autoReply,omitempty"`
	// Untrusted turns hold someone else's words, so they are never allowed tools unasked.
	Untrusted bool `json:"untrusted,omitempty"`
	// Aside marks a sticker, a reaction or an edit, which is no answer to a request that is open.
	Aside bool `json:"aside,omitempty"`
	// FromWire marks a turn that the wire caused. Its From can still be the chat that hears its answer.
	FromWire bool `json:"fromWire,omitempty"`

	// Started is set before the agent sees the turn, so that a second attempt is known for one.
	Started  bool   `json:"started,omitempty"`
	Failures int    `json:"failures,omitempty"`
	Error    string `json:"error,omitempty"`
	// Answered means that the session has written to the turn's chat since it saw the turn.
	Answered bool `json:"answered,omitempty"`
	// Reminded means that the sender has been told why an attached session may be slow.
	Reminded bool `json:"reminded,omitempty"`
}

// queue counts a session's turns, so that adding one needs no scan.
type queue struct {
	Length int    `json:"length"`
	Last   uint64 `json:"last"`
	// Overflow counts the turns that found it full since it last took one.
	Overflow int `json:"overflow,omitempty"`
}

// TurnKey identifies a turn, queued or set aside.
func TurnKey(session string, number uint64) Key { return KeyOf(session).Then(number) }

// Queued counts a session's turns, including one that is running.
func (tx *Tx) Queued(session string) int {
	q, _ := queues.Get(tx, KeyOf(session))
	return q.Length
}

// LastTurn is the number of the latest turn that a session was given.
func (tx *Tx) LastTurn(session string) uint64 {
	q, _ := queues.Get(tx, KeyOf(session))
	return q.Last
}

// Enqueue adds a turn to the end of a session's queue, and returns its number.
func (tx *Tx) Enqueue(session string, turn Turn) (uint64, error) {
	q, _ := queues.Get(tx, KeyOf(session))
	if q.Length >= MaxQueue {
		return 0, ErrQueueFull
	}

	turn.Number = q.Last + 1
	queues.Put(tx, KeyOf(session), queue{Length: q.Length + 1, Last: turn.Number})
	Turns.Put(tx, TurnKey(session, turn.Number), turn)
	return turn.Number, nil
}

// Overflow sets aside a turn that found its queue full, and reports whether there was room for that.
func (tx *Tx) Overflow(session string, turn Turn) bool {
	q, _ := queues.Get(tx, KeyOf(session))
	if q.Overflow >= maxOverflow {
		return false
	}

	q.Overflow++
	q.Last++
	queues.Put(tx, KeyOf(session), q)

	turn.Number = q.Last
	turn.Error = "its queue was full"
	SetAside.Put(tx, TurnKey(session, turn.Number), turn)
	return true
}

// Dequeue removes a turn, and reports whether it was still there.
func (tx *Tx) Dequeue(session string, number uint64) bool {
	queued := Turns.Delete(tx, TurnKey(session, number))
	if queued {
		queues.Edit(tx, KeyOf(session), func(q *queue) { q.Length-- })
	}
	return queued
}

// PutAside takes a turn out of the queue and keeps it, with the reason.
func (tx *Tx) PutAside(session string, turn Turn, reason string) {
	queued := tx.Dequeue(session, turn.Number)
	if queued {
		turn.Error = reason
		SetAside.Put(tx, TurnKey(session, turn.Number), turn)
	}
}
