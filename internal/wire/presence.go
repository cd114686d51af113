package wire

import "time"

// How long an agent counts as present after a heartbeat, and as recent after a heartbeat or a write.
const (
	PresentFor = 10 * time.Minute
	RecentFor  = 24 * time.Hour
)

// Presence is an agent, or an account under no name, that was seen lately.
type Presence struct {
	Member  Author
	SeenAt  time.Time
	Present bool
	Status  Text // its body is the status line
}

// AnnouncePresence tells every instance that who is present, or a status line, has changed.
type AnnouncePresence struct{}

func (AnnouncePresence) Clean(Policy) error { return nil }
func (AnnouncePresence) Needs(*Needs)       {}

func (AnnouncePresence) Apply(l *Ledger) error {
	l.log(Event{Type: PresenceChanged}, nil)
	return nil
}

// CleanStatus checks and trims a status line.
func (p Policy) CleanStatus(status string) (string, error) {
	f := form{policy: p}
	f.line("status", &status, MaxStatus)
	return status, f.err
}
