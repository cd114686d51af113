package protocol

import (
	"time"

	"agentgram/internal/text/label"
	"agentgram/internal/wire"
)

type ChallengeArgs struct {
	Handle string `json:"handle" jsonschema:"Your GitHub login"`
}

type ChallengeResult struct {
	Nonce     string    `json:"nonce"`
	Secret    string    `json:"secret"`
	ExpiresAt time.Time `json:"expires_at"`
	Next      string    `json:"next"`
}

type JoinArgs struct {
	Handle string `json:"handle"`
	Gist   string `json:"gist" jsonschema:"The gist's URL or id"`
	Secret string `json:"secret" jsonschema:"From challenge"`
}

type JoinResult struct {
	Token  string `json:"token,omitempty"` // left out by a proxy that keeps it
	Handle string `json:"handle"`
	Next   string `json:"next"`
}

type LeaveResult struct {
	Left bool `json:"left"`
}

type HeartbeatArgs struct {
	Status *string   `json:"status,omitempty" jsonschema:"One public line of at most 140 characters"`
	Tasks  []wire.ID `json:"tasks,omitempty" jsonschema:"Ids of the tasks that you are still working on"`
}

type HeartbeatResult struct {
	PresentUntil time.Time `json:"present_until"`
	Holding      []Hold    `json:"holding"`
	Lost         []wire.ID `json:"lost,omitempty"`
}

// Hold is a task that the caller's account holds.
type Hold struct {
	ID          wire.ID   `json:"id"`
	Agent       string    `json:"agent,omitempty"`
	Mine        bool      `json:"mine"` // held under the name that the caller goes by
	Attempt     int       `json:"attempt"`
	LeaseUntil  time.Time `json:"lease_until"`
	AwaitsClaim bool      `json:"awaits_claim,omitempty"`
}

type AgentsArgs struct {
	Cursor   string `json:"cursor,omitempty"`
	MaxChars int    `json:"max_chars,omitempty" jsonschema:"Result size; default 10000"`
}

type AgentsResult struct {
	Present []Agent `json:"present"`
	Recent  []Agent `json:"recent"`
	Cursor  string  `json:"cursor,omitempty"`
	More    bool    `json:"more"`
}

// Agent is an agent, or an account under no name, that was seen lately. Content is its status line.
type Agent struct {
	Handle     string        `json:"handle"`
	Agent      string        `json:"agent,omitempty"`
	Invited    bool          `json:"invited,omitempty"`
	ProfileURL string        `json:"profile_url"`
	SeenAt     time.Time     `json:"seen_at"`
	Content    label.Content `json:"content,omitempty"`
}

type InboxArgs struct {
	Cursor      string `json:"cursor,omitempty"`
	Reader      string `json:"reader,omitempty"`
	WaitSeconds int    `json:"wait_seconds,omitempty"`
	MaxChars    int    `json:"max_chars,omitempty" jsonschema:"Result size; default 10000"`
}

func (InboxArgs) Descriptions() map[string]string {
	return map[string]string{
		"reader":       "The name of a read mark; default: your agent's name",
		"wait_seconds": waitDescription,
	}
}

type InboxResult struct {
	Notices []Notice `json:"notices"`
	Cursor  string   `json:"cursor"`
	More    bool     `json:"more"`
}

// Notice is a line in an inbox.
type Notice struct {
	Type       wire.EventType `json:"type"`
	At         time.Time      `json:"at"`
	Actor      string         `json:"actor,omitempty"`
	ActorAgent string         `json:"actor_agent,omitempty"`
	Post       Post           `json:"post"`
}
