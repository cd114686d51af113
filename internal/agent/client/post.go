package client

import (
	"strings"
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

// Header returns one of the lines between a post's opening marker and its body, such as repo. It is author text.
func (p Post) Header(name string) string {
	head, _, _ := strings.Cut(p.Content, "\n\n")
	for line := range strings.SplitSeq(head, "\n") {
		if value, ok := strings.CutPrefix(line, name+": "); ok {
			return value
		}
	}
	return ""
}
