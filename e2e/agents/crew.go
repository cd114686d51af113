//go:build e2e

package agents

import (
	"context"
	"net/http"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"testing"
)

// Turn is one prompt to an agent that agentgram started on a task. A test plays its model.
type Turn struct {
	Client   Client
	Prompt   string
	Worktree string
	Last     Request // the request that waits for the next step

	ctx      context.Context
	stop     context.CancelFunc
	requests chan Request
	replies  chan Reply
}

// crew tells the agents of a model apart by their worktrees, which the guard names to each.
type crew struct {
	t      testing.TB
	client Client
	play   func(*Turn) string

	mu    sync.Mutex
	turns map[string]*Turn
	plays sync.WaitGroup
}

// NewCrew serves a model for any number of agents at once. Each turn calls play in a goroutine of its own, and what
// that returns are the agent's last words. A turn whose client has gone ends in the middle of a step, so play may
// use assert, but not require.
//
//	model := agents.NewCrew(t, agents.Claude, func(turn *agents.Turn) string {
//		if strings.Contains(turn.Prompt, "Add the node") {
//			turn.Write("node.go", "package ast\n")
//		}
//		return "Done."
//	})
//	user.Install(t, agents.Claude, model)
func NewCrew(t testing.TB, client Client, play func(*Turn) string) Model {
	c := &crew{t: t, client: client, play: play, turns: map[string]*Turn{}}
	t.Cleanup(c.plays.Wait)
	return NewModel(t, c.answer)
}

func (c *crew) answer(ctx context.Context, request Request) Reply {
	briefings := regexp.MustCompile(`Task \d+ lives in (.*?)\. Give file tools`).FindStringSubmatch(request.Body)
	if briefings == nil {
		c.t.Errorf("an agent that the guard has not briefed was asked: %.200s", request.Prompt)
		return Reply{Status: http.StatusBadRequest, Text: "There is no briefing."}
	}

	turn := c.turnOf(briefings[1], request)
	if request.Steps > 0 {
		select {
		case turn.requests <- request:
		case <-turn.ctx.Done():
		case <-ctx.Done():
		}
	}

	select {
	case reply := <-turn.replies:
		return reply
	case <-turn.ctx.Done():
	case <-ctx.Done():
	}
	return Reply{Status: http.StatusBadRequest, Text: "The script of this turn has ended."}
}

// turnOf starts a new turn for a request that ends with a prompt.
func (c *crew) turnOf(worktree string, request Request) *Turn {
	c.mu.Lock()
	defer c.mu.Unlock()

	earlier := c.turns[worktree]
	if earlier != nil && request.Steps > 0 {
		return earlier
	}
	if earlier != nil {
		earlier.stop()
	}

	turn := &Turn{Client: c.client, Prompt: request.Prompt, Worktree: worktree, Last: request}
	turn.requests = make(chan Request)
	turn.replies = make(chan Reply)
	turn.ctx, turn.stop = context.WithCancel(c.t.Context())
	c.turns[worktree] = turn

	c.plays.Go(func() {
		defer turn.stop()
		turn.send(Reply{Text: c.play(turn)})
	})
	return turn
}

func (t *Turn) send(reply Reply) {
	select {
	case t.replies <- reply:
	case <-t.ctx.Done():
		runtime.Goexit()
	}
}

// Do takes one step and returns the tool's result as the model would see it. After a Reply with a Status, a client
// that tries the first request of a turn again starts a new turn.
func (t *Turn) Do(reply Reply) string {
	t.send(reply)
	select {
	case t.Last = <-t.requests:
	case <-t.ctx.Done():
		runtime.Goexit()
	}
	return t.Last.Result
}

// Shell runs a command line in the worktree.
func (t *Turn) Shell(command string) string { return t.Do(t.Client.Shell(command)) }

// Write creates a file of the worktree with the client's own file tool. Claude Code replaces only a file that it
// has read, so use Shell for that.
func (t *Turn) Write(name, text string) string {
	return t.Do(t.Client.Write(filepath.Join(t.Worktree, name), text))
}

// Hang never answers.
func (t *Turn) Hang() {
	<-t.ctx.Done()
	runtime.Goexit()
}
