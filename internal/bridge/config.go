package bridge

import (
	"log/slog"
	"time"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/session"
	"agentgram/internal/clock"
)

// Config is everything that a bridge is started with.
type Config struct {
	Listen                string
	StateDir, RuntimeFile string
	// Token, if set, is the bearer token instead of the stored one.
	Token string
	// Home holds the owner's memberships of wires, and the guard's records.
	Home home.Dirs
	// Executable is the agentgram binary, which agents run for their tools and hooks.
	Executable string
	// Sandbox is where the commands of a task run.
	Sandbox hold.Sandbox
	// Adapters add to, or replace, the built-in ones.
	Adapters adapter.Set

	TelegramAPI, WhatsAppAPI, SlackAPI string

	Limits Limits
	Clock  clock.Clock
	Log    *slog.Logger
}

// Limits are the bridge's bounds and waits.
type Limits struct {
	session.Limits
	SpawnsPerHour int
	// WakingsPerHour caps the turns that one thread on the wire can cause.
	WakingsPerHour int
	FileBytes      int64
	// Approval is how long a person has to answer a permission request.
	Approval time.Duration
	// Progress is how long a turn runs before its chat is shown what it is doing. With zero, it never is.
	Progress time.Duration
	// Paste is how long a message that its app may have split waits for the next part.
	Paste time.Duration
	// SendAttempts is how often the outbox tries a message while its provider is unreachable.
	SendAttempts int
	// Pace scales the providers' intervals between messages to one chat.
	Pace float64
	// Memory is how long message ids, received files and undelivered messages are kept.
	Memory time.Duration
}

// DefaultLimits are those that the docs give.
func DefaultLimits() Limits {
	sessions := session.Limits{Processes: 8, Idle: 30 * time.Minute, Silence: 10 * time.Minute, Retry: time.Second}
	return Limits{
		Limits:         sessions,
		SpawnsPerHour:  30,
		WakingsPerHour: 10,
		FileBytes:      50 << 20,
		Approval:       10 * time.Minute,
		Progress:       10 * time.Second,
		Paste:          2 * time.Second,
		SendAttempts:   300,
		Pace:           1,
		Memory:         8 * 24 * time.Hour,
	}
}
