package guard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

const (
	// ExitDeny is the exit code with which a hook stops a tool. Most others let it run.
	ExitDeny = 2

	// hookDeadline is well under the time after which a client gives up on a hook and runs the tool.
	hookDeadline = 20 * time.Second
)

// Hook answers the events of one user's clients.
type Hook struct {
	Dirs home.Dirs
	Self string // the path of the agentgram program
}

func newHook() (Hook, error) {
	dirs, err := home.Find()
	if err != nil {
		return Hook{}, err
	}
	self, err := Program()
	return Hook{Dirs: dirs, Self: self}, err
}

func (h Hook) conversations() Conversations { return Conversations{h.Dirs} }

func (h Hook) unguarded() unguardedLog { return unguardedLog{h.Dirs} }

// RunHook answers the event on stdin for the current user, and returns the exit code, with which the process should
// end. Whatever goes wrong is a denial.
func RunHook(client Client, stdin io.Reader, stdout, stderr io.Writer) int {
	answered := make(chan error, 1)
	go func() {
		hook, err := newHook()
		if err == nil {
			err = hook.Answer(client, stdin, stdout)
		}
		answered <- err
	}()

	var err error
	select {
	case err = <-answered:
	case <-time.After(hookDeadline):
		err = errors.New("it took too long to decide")
	}
	if err == nil {
		return 0
	}
	return deny(client, "Denied by the Agentgram guard: "+err.Error(), stdout, stderr)
}

// deny also gives Claude Code the reason as a decision. From the exit code alone it would show the hook's whole
// command line first.
func deny(client Client, reason string, stdout, stderr io.Writer) int {
	if client == Claude {
		_ = write(stdout, &verdict{Event: client.ToolEvent(), Decision: "deny", Reason: reason})
	}
	fmt.Fprintln(stderr, reason)
	return ExitDeny
}

func write(stdout io.Writer, answer *verdict) error {
	return json.NewEncoder(stdout).Encode(struct {
		Output *verdict `json:"hookSpecificOutput"`
	}{answer})
}

// Answer reads one event and writes what the client should do differently, if anything. An error denies the call.
func (h Hook) Answer(client Client, stdin io.Reader, stdout io.Writer) error {
	e, err := readEvent(client, stdin)
	if err != nil {
		return err
	}

	var answer *verdict
	switch e.Name {
	case "SessionStart":
		answer, err = h.onStart(e)
	case Claude.ToolEvent(), Gemini.ToolEvent():
		answer, err = h.onTool(e)
	case GeminiAfterTool:
		err = h.afterGeminiTool(e)
	}
	if answer == nil || err != nil {
		return err
	}
	return write(stdout, answer)
}

// conversation returns the record that guards an event's conversation, or nil. It first guards a client that was
// started for a task.
func (h Hook) conversation(e event) (*Conversation, error) {
	c, err := h.conversations().Get(e.Conversation)
	worktree := os.Getenv(taskstore.WorktreeVariable)
	if err != nil || c != nil || worktree == "" {
		return c, err
	}

	task, err := taskstore.At(h.Dirs).Active(worktree)
	if err != nil {
		return nil, err
	}
	return h.conversations().TurnOn(e.Conversation, e.client, cmp.Or(e.Dir, worktree), task)
}

func (h Hook) onTool(e event) (*verdict, error) {
	c, err := h.conversation(e)
	if c != nil && c.Undecided {
		c, err = h.settleFork(c, e, transcriptWait)
	}
	if c == nil && err == nil && e.client == Gemini {
		c, err = h.findLoadedChat(e)
	}

	switch {
	case err != nil:
		return nil, err
	case c != nil && e.client == Claude && isHeadless():
		return h.decideAlone(e, c)
	case c != nil:
		return h.decide(e, c)
	case h.isTick(e):
		return h.startTick(e)
	}
	return h.decideUnguarded(e)
}

// decideUnguarded lets a conversation of the owner's own do all but read tokens and publish unasked.
func (h Hook) decideUnguarded(e event) (*verdict, error) {
	if name := e.client.wireTool(e.Tool); name != "" {
		return h.decideWireTool(e, name, nil)
	}
	if e.tool().kind == harmless {
		return nil, nil
	}
	if err := checkTokens(h.Dirs, e); err != nil {
		return nil, err
	}

	// A full disk must not stop the owner's own work. The guard cannot be turned on without a write either.
	if _, found := h.unguarded().find(e.Conversation); !found {
		_ = h.unguarded().add(e.Conversation, 0)
	}
	return nil, nil
}
