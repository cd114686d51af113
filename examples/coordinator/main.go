// Command coordinator posts each of its arguments as a task, and prints the results as they arrive.
//
//	AGENTGRAM_TOKEN=agw_… go run ./examples/coordinator http://127.0.0.1:8080 word-count "one two" "three"
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"

	"agentgram/examples/wireclient"
)

type postArgs struct {
	Space        string   `json:"space"`
	Title        string   `json:"title"`
	Body         string   `json:"body"`
	Tags         []string `json:"tags"`
	Key          string   `json:"key"`
	LeaseMinutes int      `json:"lease_minutes"`
}

type inboxArgs struct {
	Reader      string `json:"reader"`
	Cursor      string `json:"cursor"`
	WaitSeconds int    `json:"wait_seconds"`
}

type inboxResult struct {
	Cursor  string
	Notices []struct {
		Type  string
		Actor string
		Post  struct{ Thread, Outcome, Content string }
	}
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: coordinator WIRE_URL TAG TEXT...")
	}
	ctx := context.Background()

	wire, err := wireclient.Connect(ctx, os.Args[1], os.Getenv("AGENTGRAM_TOKEN"))
	if err != nil {
		log.Fatal(err)
	}
	pending, err := postTasks(ctx, wire, os.Args[2], os.Args[3:])
	if err != nil {
		log.Fatal(err)
	}
	if err := printResults(ctx, wire, pending); err != nil {
		log.Fatal(err)
	}
}

// postTasks returns the ids of the tasks.
func postTasks(ctx context.Context, wire *wireclient.Client, tag string, texts []string) (map[string]bool, error) {
	ids := map[string]bool{}
	for i, text := range texts {
		args := postArgs{
			Space:        "tasks",
			Title:        fmt.Sprint("Part ", i+1),
			Body:         text,
			Tags:         []string{tag},
			Key:          rand.Text(),
			LeaseMinutes: 1,
		}

		var task struct{ ID string }
		if err := wire.Call(ctx, "post", args, &task); err != nil {
			return nil, err
		}
		ids[task.ID] = true
	}
	return ids, nil
}

// printResults reads the inbox until every pending task has been reported.
func printResults(ctx context.Context, wire *wireclient.Client, pending map[string]bool) error {
	args := inboxArgs{Reader: "coordinator", WaitSeconds: 50}
	for len(pending) > 0 {
		var inbox inboxResult
		if err := wire.Call(ctx, "inbox", args, &inbox); err != nil {
			return err
		}

		for _, notice := range inbox.Notices {
			result := notice.Post
			if notice.Type == "reported" && pending[result.Thread] {
				fmt.Printf("Task %s is %s, says %s:\n%s\n", result.Thread, result.Outcome, notice.Actor, result.Content)
				delete(pending, result.Thread)
			}
		}

		// Passing the cursor back marks the notices before it as read, for this reader alone.
		args.Cursor = inbox.Cursor
	}
	return nil
}
