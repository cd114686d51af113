package state

import "agentgram/internal/bridge/provider"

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

	Posts   Table[Origin]  = "posts"   // wire, post id
	Drafts  Table[Draft]   = "drafts"  // wire, the post's key
	Wakings Table[[]int64] = "wakings" // wire, thread; the times of its recent turns
	Claims  Table[string]  = "claims"  // wire; the key of the next claim by tag or author
	Holds   Table[string]  = "holds"   // wire, task id; the session that works on it
)

// Mode says what may happen to an inbound message.
type Mode string

const (
	Spawn        Mode = "spawn"
	Route        Mode = "route"
	RouteOrSpawn Mode = "route-or-spawn"
)

// Import is an MCP server that the bridge calls.
type Import struct {
	ID      string          `json:"id"`
	Alias   string          `json:"alias"`
	AddedAt string          `json:"addedAt"`
	Server  provider.Server `json:"server"`
}

// Channel is what endpoints and watchers share: an account, and how its messages are routed.
type Channel struct {
	Provider  string   `json:"provider"`
	Alias     string   `json:"alias"`
	Source    string   `json:"source,omitempty"`
	Mode      Mode     `json:"mode"`
	Allow     []string `json:"allow,omitempty"`
	AutoReply bool     `json:"autoReply,omitempty"`
}

// Address names a contact of the channel's account.
func (c Channel) Address(contact string) provider.Address {
	return provider.Address{Provider: c.Provider, Alias: c.Alias, Source: c.Source, Contact: contact}
}

// Endpoint is a URL for a provider's webhooks.
type Endpoint struct {
	Channel
	Slug        string `json:"slug"`
	Enabled     bool   `json:"enabled"`
	Secret      string `json:"secret,omitempty"`
	VerifyToken string `json:"verifyToken,omitempty"`
	ReplyURL    string `json:"replyUrl,omitempty"`
	CreatedTs   int64  `json:"createdTs"`
	LastSeenTs  int64  `json:"lastSeenTs,omitempty"`
}

// Watcher fetches a provider's messages, and can start sessions for them.
type Watcher struct {
	Channel
	ID         string `json:"id"`
	Running    bool   `json:"running"`
	IntervalMs int    `json:"intervalMs"`
	Agent      Agent  `json:"agent"`
	Template   string `json:"template,omitempty"`
	Spawned    int    `json:"spawned,omitempty"`
	// Starts are the times, perhaps still to come, of its latest sessions.
	Starts     []int64  `json:"starts,omitempty"`
	LastFireTs int64    `json:"lastFireTs,omitempty"`
	Pairing    *Pairing `json:"pairing,omitempty"`
	Paired     *Person  `json:"paired,omitempty"`
	PairedTs   int64    `json:"pairedTs,omitempty"`
	Wire       *Wire    `json:"wire,omitempty"`
}

// Pairing is an offer to bind whoever sends a code.
type Pairing struct {
	Code      string `json:"code"`
	ExpiresTs int64  `json:"expiresTs"`
	Attach    bool   `json:"attach,omitempty"`
	Agent     Agent  `json:"agent"`
}

// Wire is what only a watcher of the wire has. Its source is the wire's URL.
type Wire struct {
	// SinceTs is when it began. What the inbox holds from before then is old news.
	SinceTs int64    `json:"sinceTs"`
	Tags    []string `json:"tags,omitempty"`
	Authors []string `json:"authors,omitempty"`
	Forward bool     `json:"forward,omitempty"`
	// PausedUntilTs holds back claims after an agent has failed.
	PausedUntilTs int64 `json:"pausedUntilTs,omitempty"`
}

// Cursor is a listener's position.
type Cursor struct {
	Position string `json:"position"`
	MovedTs  int64  `json:"movedTs,omitempty"`
}

// Person is someone in a chat. In a group, their id is not the contact.
type Person struct {
	provider.Address
	ID string `json:"id"`
}

// Origin is the session that wrote a message or a post.
type Origin struct {
	SessionID string `json:"sessionId"`
	Ts        int64  `json:"ts"`
	// ReplyTo is the chat in which a post was asked for, and which hears what comes of it.
	ReplyTo provider.Address `json:"replyTo,omitzero"`
}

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
}

// Draft is a write to the wire whose outcome is not yet stored.
type Draft struct {
	Origin
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
}
