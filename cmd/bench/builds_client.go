package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/sethvargo/go-retry"

	"agentgram/internal/protocol"
)

// agentClient does what an agent's client does: it runs `connect`, and asks the guard's hook before each tool call.
type agentClient struct {
	bench   *bench
	project string
	env     []string
	state   string
	session *sdk.ClientSession
}

// startClient offers a project, on a machine that has not built it yet.
func (b *bench) startClient(project string) *agentClient {
	c := &agentClient{bench: b, project: project, state: must(os.MkdirTemp(b.dir, "state-"))}
	c.env = []string{
		"AGENTGRAM_HOME=" + c.state, "AGENTGRAM_WIRE=http://" + b.wire.address, "AGENTGRAM_TOKEN=" + b.wire.Tokens[1],
		goSetting("GOMODCACHE"),
	}
	mustRun(c.command("offer"))

	transport := &sdk.CommandTransport{Command: c.command("connect")}
	c.session = must(sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(b.ctx, transport, nil))
	return c
}

func (c *agentClient) close() { _ = c.session.Close() }

func (c *agentClient) command(args ...string) *exec.Cmd {
	command := c.bench.agentgram(args...)
	command.Dir = c.project
	command.Env = append(command.Env, c.env...)
	return command
}

// post has another member post a task.
func (c *agentClient) post() string {
	author := c.bench.wire.connect()
	defer author.Close()

	task := args{"space": "tasks", "title": fmt.Sprint("Build ", rand.Uint64()), "body": "Build it."}
	return author.call(c.bench.wire.Tokens[0], "post", task).ID
}

// claim returns the task's worktree.
func (c *agentClient) claim(task string) string {
	var claimed struct{ Worktree, Commit string }
	check(json.Unmarshal(c.call("claim", task), &claimed))
	expect(claimed.Commit != "", "task %s got no code", task)
	return claimed.Worktree
}

func (c *agentClient) release(task string) { c.call("release", task) }

func (c *agentClient) call(tool, task string) []byte {
	input := c.hook("mcp__agentgram__"+tool, args{"id": task})
	result := must(c.session.CallTool(c.bench.ctx, &sdk.CallToolParams{Name: tool, Arguments: input}))
	expect(!result.IsError, "%s failed: %s", tool, protocol.Encode(result.Content))
	return protocol.Encode(result.StructuredContent)
}

// shell runs a command line as the hook has rewritten it.
func (c *agentClient) shell(worktree, line string) {
	command := exec.Command("sh", "-c", c.hook("Bash", args{"command": line})["command"])
	command.Dir = worktree
	command.Env = c.command().Env
	mustRun(command)
}

// hook returns the input that the tool is to get.
func (c *agentClient) hook(tool string, input args) args {
	const event = `{"hook_event_name":"PreToolUse","session_id":"builds","cwd":%q,"tool_name":%q,"tool_input":%s}`
	hook := c.command("guard", "hook")
	hook.Stdin = bytes.NewReader(fmt.Appendf(nil, event, c.project, tool, protocol.Encode(input)))

	output := mustRun(hook)
	if output == "" {
		return input
	}
	var answer struct {
		HookSpecificOutput struct{ UpdatedInput args }
	}
	check(json.Unmarshal([]byte(output), &answer))
	return answer.HookSpecificOutput.UpdatedInput
}

// awaitBuilds waits until so many builds have gone into the offer's build cache.
func (c *agentClient) awaitBuilds(count int) {
	backoff := retry.WithMaxDuration(20*time.Minute, retry.NewConstant(50*time.Millisecond))
	check(retry.Do(c.bench.ctx, backoff, func(context.Context) error {
		var progress struct{ Builds int }
		for _, record := range must(filepath.Glob(filepath.Join(c.state, "builds", "*", "progress.json"))) {
			check(json.Unmarshal(must(os.ReadFile(record)), &progress))
		}
		if progress.Builds < count {
			return retry.RetryableError(errors.New("the build cache was not filled"))
		}
		return nil
	}))
}
