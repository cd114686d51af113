package guard

import (
	"os"
	"time"

	"agentgram/internal/agent/home"
)

// TicketArgument is the argument that the hook adds to a call of the wire.
const TicketArgument = "_guard"

// Ticket tells the MCP server which conversation made a call, and proves that the hook runs in it.
type Ticket struct {
	home.Format
	Session string `json:"session"`
	Client  Client `json:"client"`
}

func (g Guard) ticketPath(code string) string { return g.path(ticketsDir, home.Key(code)) }

// Redeem returns the ticket with this code, once, and otherwise nil.
func (g Guard) Redeem(code string) (*Ticket, error) {
	var ticket Ticket
	if found, err := home.Read(g.ticketPath(code), &ticket); !found {
		return nil, err
	}
	return &ticket, os.Remove(g.ticketPath(code))
}

// DropOldTickets clears away those of calls that the user never approved.
func (g Guard) DropOldTickets() {
	entries, _ := os.ReadDir(g.path(ticketsDir)) // leftovers do no harm
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(g.path(ticketsDir, entry.Name()))
		}
	}
}
