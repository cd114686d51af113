package mcp

import (
	"fmt"
	"strings"

	"agentgram/internal/text/label"
	"agentgram/internal/wire"
	"agentgram/store"
)

// feedbackOn gathers what was said of a task's earlier attempts. Each post has its own label, under a line from the
// wire that says what it is.
func (s *Server) feedbackOn(c *call, task *wire.TaskStatus) (label.Content, error) {
	if len(task.Feedback) == 0 {
		return "", nil
	}
	posts, err := s.Store.Posts(c, store.TextOnly, task.Feedback)
	if err != nil {
		return "", err
	}

	var parts []string
	for _, id := range task.Feedback {
		post := posts[id]
		if !post.Shown() {
			continue
		}

		what := "Reply"
		if post.Kind == wire.KindResult {
			what = "Failed result"
		}
		heading := fmt.Sprintf("%s %d, by %s:\n", what, id, post.Author.Name())
		parts = append(parts, heading+string(s.Labeller.Label(post.Text)))
	}
	return label.Content(strings.Join(parts, "\n\n")), nil
}
