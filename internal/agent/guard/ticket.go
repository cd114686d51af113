package guard

import (
	"os"
	"path/filepath"
	"time"

	"agentgram/internal/agent/home"
)

// TicketArgument is the argument that the hook adds to a call of the wire.
const TicketArgument = "_guard"

// Ticket tells the MCP server which conversation made a call, and proves that the hook runs in it.
type Ticket struct {
	home.Format
	Conversation string `json:"session"`
	Client       Client `json:"client"`
}

// Tickets are those that one user's hooks have issued and no server has redeemed.
type Tickets struct{ Dirs home.Dirs }

func (s Tickets) dir() string { return filepath.Join(s.Dirs.State, "tickets") }

func (s Tickets) path(code string) string { return filepath.Join(s.dir(), home.Key(code)) }

func (s Tickets) issue(code string, ticket Ticket) error { return home.Write(s.path(code), &ticket) }

// Redeem returns the ticket with this code, once, and otherwise nil.
func (s Tickets) Redeem(code string) (*Ticket, error) {
	if code == "" {
		return nil, nil
	}
	var ticket Ticket
	found, err := home.Read(s.path(code), &ticket)
	if !found {
		return nil, err
	}
	return &ticket, os.Remove(s.path(code))
}

// DropOld clears away the tickets of calls that the user never approved. Any that stay do no harm.
func (s Tickets) DropOld() {
	entries, _ := os.ReadDir(s.dir())
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(filepath.Join(s.dir(), entry.Name()))
		}
	}
}
