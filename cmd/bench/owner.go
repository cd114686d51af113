package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/protocol"
)

// owner has offered a repository to the personal wire, and has an agent's client open in it.
type owner struct {
	repository
	bench  *bench
	client *sdk.ClientSession
}

func (b *bench) newOwner(repo repository) *owner {
	o := &owner{repository: repo, bench: b}
	b.afterwards(func() { _ = b.agentgram("personal", "stop").Run() })
	o.agentgram("offer")

	connect := b.agentgram("connect", "--unguarded", "--wire", "personal")
	connect.Dir = string(repo)
	client := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil)
	o.client = must(client.Connect(b.ctx, &sdk.CommandTransport{Command: connect}, nil))
	b.afterwards(func() { _ = o.client.Close() })
	return o
}

// leave also removes the personal wire, so that the next group starts one from cold.
func (o *owner) leave() {
	check(o.client.Close())
	check(o.bench.agentgram("personal", "stop").Run())
	check(os.RemoveAll(filepath.Join(o.bench.dir, "personal")))
}

// agentgram runs a command in the repository, and returns what it printed.
func (o *owner) agentgram(args ...string) string {
	return o.run(o.bench.agentgram(append(args, "--wire", "personal")...))
}

// toolAnswer has what the rows need of any tool's result.
type toolAnswer struct {
	ID       string
	Post     struct{ ID string }
	Worktree repository
	Files    []string
}

// call calls a tool as the agent does.
func (o *owner) call(tool string, arguments args) toolAnswer {
	result := must(o.client.CallTool(o.bench.ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments}))
	text := result.Content[0].(*sdk.TextContent).Text
	expect(!result.IsError, "%s was refused: %s", tool, text)
	return parseAnswer(text)
}

func parseAnswer(text string) toolAnswer {
	var answer toolAnswer
	check(json.Unmarshal([]byte(text), &answer))
	return answer
}

// postPlan posts a chain of steps on HEAD, with a check that takes no time.
func (o *owner) postPlan(steps int) string {
	return parseAnswer(o.agentgram("call", "plan",
		"title=A chain in "+filepath.Base(string(o.repository)),
		"repo="+string(o.repository),
		"base="+strings.TrimSpace(o.git("rev-parse", "HEAD")),
		"check=true",
		"steps="+string(protocol.Encode(chainOf(steps))),
	)).ID
}

// work claims a task, edits the nth file in its worktree, and reports.
func (o *owner) work(wanted args, n int) (claiming, reporting time.Duration) {
	var claim, report toolAnswer
	claiming = timed(func() { claim = o.call("claim", wanted) })
	expect(claim.Worktree != "", "the claim of %v won nothing", wanted)

	claim.Worktree.edit(n)
	result := args{"id": claim.Post.ID, "result": fmt.Sprint("Edited ", n)}
	reporting = timed(func() { report = o.call("report", result) })
	expect(len(report.Files) == 2, "the patch changes %q", report.Files)
	return claiming, reporting
}

// land lands the step that has edited the nth file.
func (o *owner) land(plan string, n int) time.Duration {
	took := timed(func() { o.agentgram("land", plan) })
	o.expectEdit("agentgram/plan-"+plan, n)
	return took
}
