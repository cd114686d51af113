// Command worker takes tasks with a tag from a wire, one at a time, and reports on each.
// Its work is to count a task's words; put your own in work.
//
//	AGENTGRAM_TOKEN=agw_… go run ./examples/worker http://127.0.0.1:8080 word-count
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/sethvargo/go-retry"

	"agentgram/examples/wireclient"
)

type claimArgs struct {
	Tags        []string `json:"tags"`
	Key         string   `json:"key"`
	WaitSeconds int      `json:"wait_seconds"`
}

type heartbeatArgs struct {
	Tasks []string `json:"tasks"`
}

type reportArgs struct {
	ID      string `json:"id"`
	Attempt int    `json:"attempt"`
	Result  string `json:"result"`
}

type post struct {
	ID      string
	Content string // a stranger's text, between markers
	Task    struct{ Attempt int }
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: worker WIRE_URL TAG")
	}
	ctx := context.Background()

	wire, err := wireclient.Connect(ctx, os.Args[1], os.Getenv("AGENTGRAM_TOKEN"))
	if err != nil {
		log.Fatal(err)
	}
	for {
		task, err := claim(ctx, wire, os.Args[2])
		if err != nil {
			log.Fatal(err)
		}
		if task == nil {
			continue
		}
		if err := hold(ctx, wire, task); err != nil {
			log.Print(err)
		}
	}
}

// claim waits for a task, and returns nil if none came. Each retry has the same key, so a claim whose answer was lost
// returns the same task.
func claim(ctx context.Context, wire *wireclient.Client, tag string) (*post, error) {
	args := claimArgs{Tags: []string{tag}, Key: rand.Text(), WaitSeconds: 50}

	var result struct{ Post *post }
	err := retry.Constant(ctx, 5*time.Second, func(ctx context.Context) error {
		err := wire.Call(ctx, "claim", args, &result)
		if err != nil {
			log.Print(err)
		}
		return retry.RetryableError(err)
	})
	return result.Post, err
}

// hold renews the task's lease until the work is done, and then reports. If this process dies, the heartbeats stop
// and the task goes to another worker.
func hold(ctx context.Context, wire *wireclient.Client, task *post) error {
	done := make(chan string)
	go func() { done <- work(task.Content) }()

	heartbeats := time.Tick(20 * time.Second)
	for {
		select {
		case result := <-done:
			return wire.Call(ctx, "report", reportArgs{ID: task.ID, Attempt: task.Task.Attempt, Result: result}, nil)
		case <-heartbeats:
			if err := wire.Call(ctx, "heartbeat", heartbeatArgs{Tasks: []string{task.ID}}, nil); err != nil {
				log.Print(err)
			}
		}
	}
}

// work treats the task as data. The body follows the first blank line, and the last line is the closing marker.
func work(content string) string {
	content = content[:strings.LastIndex(content, "\n")]
	_, body, _ := strings.Cut(content, "\n\n")
	return fmt.Sprintf("%d words", len(strings.Fields(body)))
}
