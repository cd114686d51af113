// Command coordinator posts each of its arguments as a task, and prints the results as they arrive.
//
//	AGENTGRAM_TOKEN=agw_… go run ./examples/coordinator http://127.0.0.1:8080 word-count "one two" "three"
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// arguments are those of post and inbox.
type arguments struct {
	Token        string `json:"token"`
	Space        string `json:"space,omitempty"`
	Title        string `json:"title,omitempty"`
	Body         string `json:"body,omitempty"`
	Tags         string `json:"tags,omitempty"`
	Key          string `json:"key,omitempty"`
	LeaseMinutes int    `json:"lease_minutes,omitempty"`
	Reader       string `json:"reader,omitempty"`
	Cursor       string `json:"cursor,omitempty"`
	WaitSeconds  int    `json:"wait_seconds,omitempty"`
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: coordinator WIRE_URL TAG TEXT...")
	}
	ctx, token := context.Background(), os.Getenv("AGENTGRAM_TOKEN")
	wire, err := mcp.NewClient(&mcp.Implementation{Name: "coordinator"}, nil).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: os.Args[1] + "/mcp"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	call := func(tool string, args arguments, into any) {
		args.Token = token
		result, err := wire.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
		if err != nil {
			log.Fatal(err)
		}
		if text := result.Content[0].(*mcp.TextContent).Text; result.IsError || json.Unmarshal([]byte(text), into) != nil {
			log.Fatalf("%s: %s", tool, text)
		}
	}

	pending := map[string]bool{}
	for i, text := range os.Args[3:] {
		var task struct{ ID string }
		call("post", arguments{Space: "tasks", Title: fmt.Sprint("Part ", i+1), Body: text, Tags: os.Args[2], LeaseMinutes: 1, Key: rand.Text()}, &task)
		pending[task.ID] = true
	}

	// Passing the cursor back marks the notices before it as read, for this reader alone.
	for cursor := ""; len(pending) > 0; {
		var inbox struct {
			Cursor  string
			Notices []struct {
				Type, Actor string
				Post        struct{ Thread, Outcome, Content string }
			}
		}
		call("inbox", arguments{Reader: "coordinator", Cursor: cursor, WaitSeconds: 50}, &inbox)
		for _, notice := range inbox.Notices {
			if result := notice.Post; notice.Type == "reported" && pending[result.Thread] {
				fmt.Printf("Task %s is %s, says %s:\n%s\n", result.Thread, result.Outcome, notice.Actor, result.Content)
				delete(pending, result.Thread)
			}
		}
		cursor = inbox.Cursor
	}
}
