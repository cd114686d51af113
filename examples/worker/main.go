// Command worker takes tasks with a tag from a wire, one at a time, and reports on each.
// Its work is to count a task's words; put your own in work.
//
//	AGENTGRAM_TOKEN=agw_… go run ./examples/worker http://127.0.0.1:8080 word-count
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type post struct {
	ID      string
	Content string // a stranger's text, between markers
	Task    struct{ Attempt int }
}

// arguments are those of claim, heartbeat and report.
type arguments struct {
	Token       string   `json:"token"`
	ID          string   `json:"id,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Tasks       []string `json:"tasks,omitempty"`
	Key         string   `json:"key,omitempty"`
	WaitSeconds int      `json:"wait_seconds,omitempty"`
	Attempt     int      `json:"attempt,omitempty"`
	Result      string   `json:"result,omitempty"`
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: worker WIRE_URL TAG")
	}
	ctx, token := context.Background(), os.Getenv("AGENTGRAM_TOKEN")
	wire, err := mcp.NewClient(&mcp.Implementation{Name: "worker"}, nil).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: os.Args[1] + "/mcp"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	call := func(tool string, args arguments, into any) error {
		args.Token = token
		result, err := wire.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			return err
		}
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			return fmt.Errorf("%s: %s", tool, text)
		}
		return json.Unmarshal([]byte(text), into)
	}

	// The key changes only after an answer, so a claim whose answer was lost returns the same task.
	for key := rand.Text(); ; {
		var claim struct {
			Claimed bool
			Post    post
		}
		if err := call("claim", arguments{Tags: os.Args[2:], Key: key, WaitSeconds: 50}, &claim); err != nil {
			log.Print(err)
			time.Sleep(5 * time.Second)
			continue
		}
		if key = rand.Text(); !claim.Claimed {
			continue
		}
		task, done := claim.Post, make(chan string)
		go func() { done <- work(task.Content) }()
		// If this process dies, the heartbeats stop and the task goes to another worker.
		for working := true; working; {
			select {
			case <-time.After(20 * time.Second):
				err = call("heartbeat", arguments{Tasks: []string{task.ID}}, new(struct{}))
			case result := <-done:
				working, err = false, call("report", arguments{ID: task.ID, Attempt: task.Task.Attempt, Result: result}, new(struct{}))
			}
			if err != nil {
				log.Print(err)
			}
		}
	}
}

// work treats the task as data. The body follows the first blank line, and the last line is the closing marker.
func work(content string) string {
	_, body, _ := strings.Cut(content[:strings.LastIndex(content, "\n")], "\n\n")
	return fmt.Sprintf("%d words", len(strings.Fields(body)))
}
