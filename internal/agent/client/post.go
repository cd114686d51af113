package client

import (
	"time"

	"agentgram/internal/wire"
)

// Post is what the agent's side needs of a post in a result.
type Post struct {
	ID        string    `json:"id"`
	Author    string    `json:"author"`
	CreatedAt time.Time `json:"created_at"`
	URL       string    `json:"url"`
	Content   string    `json:"content"`
	Task      struct {
		State      wire.State `json:"state"`
		Holder     string     `json:"holder"`
		Result     string     `json:"result"`
		Attempt    int        `json:"attempt"`
		LeaseUntil time.Time  `json:"lease_until"`
	} `json:"task"`
}
