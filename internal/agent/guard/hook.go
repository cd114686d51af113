package guard

import (
	"cmp"
	"crypto/rand"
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

	maxEventBytes = 64 << 20
	// hookDeadline is well under the time after which a client gives up on a hook and runs the tool.
	hookDeadline = 20 * time.Second
)

// arguments are a tool's input. A map keeps names exact, where a struct would match FILE_PATH too.
type arguments map[string]json.RawMessage

// text returns "" for an argument that is absent or no string.
func (a arguments) text(name string) (value string) {
	_ = json.Unmarshal(a[name], &value)
	return value
}

func (a arguments) set(name, value string) arguments {
	if a == nil {
		a = arguments{}
	}
	a[name], _ = json.Marshal(value) // a string always can be
	return a
}

type event struct {
	Name       string          `json:"hook_event_name"`
	Session    string          `json:"session_id"`
	Transcript string          `json:"transcript_path"`
	Dir        string          `json:"cwd"`
	Source     string          `json:"source"`
	Tool       string          `json:"tool_name"`
	CallID     string          `json:"tool_use_id"`
	Input      json.RawMessage `json:"tool_input"`

	client Client
}

func (e event) arguments() (input arguments) {
	_ = json.Unmarshal(e.Input, &input) // what is not an object has no arguments, and so no path or command to allow
	return input
}

// verdict is what the hook adds to an event that it lets pass.
type verdict struct {
	Event       string    `json:"hookEventName"`
	Decision    string    `json:"permissionDecision,omitempty"`
	Input       arguments `json:"updatedInput,omitempty"`
	GeminiInput arguments `json:"tool_input,omitempty"`
	Context     string    `json:"additionalContext,omitempty"`
}

// rewrite leaves approval to the client. Codex wants the word allow, but still applies its own rules to commands.
func (e event) rewrite(input arguments) *verdict {
	switch e.client {
	case Gemini:
		return &verdict{Event: e.Name, GeminiInput: input}
	case Codex:
		return &verdict{Event: e.Name, Input: input, Decision: "allow"}
	}
	return &verdict{Event: e.Name, Input: input}
}

// Hook answers the event on stdin and returns the exit code. Whatever goes wrong is a denial.
// The process should end with it.
func Hook(client Client, stdin io.Reader, stdout, stderr io.Writer) int {
	g, err := New()
	if err == nil {
		answered := make(chan error, 1)
		go func() { answered <- g.Answer(client, stdin, stdout) }()
		select {
		case err = <-answered:
		case <-time.After(hookDeadline):
			err = errors.New("it took too long to decide")
		}
	}
	if err != nil {
		fmt.Fprintf(stderr, "Denied by the Agentgram guard: %v\n", err)
		return ExitDeny
	}
	return 0
}

// Answer is Hook for a given guard. Any error denies the call.
func (g Guard) Answer(client Client, stdin io.Reader, stdout io.Writer) error {
	if client != Claude && client != Codex && client != Gemini {
		return fmt.Errorf("the client %q is none of claude, codex and gemini", client)
	}
	text, err := io.ReadAll(io.LimitReader(stdin, maxEventBytes))
	if err != nil {
		return err
	}
	e := event{client: client}
	if err := json.Unmarshal(home.TrimBOM(text), &e); err != nil {
		return fmt.Errorf("the hook's input is not an event: %w", err)
	}
	if e.Session == "" || e.Name == "" {
		return errors.New("the hook's input lacks session_id or hook_event_name")
	}

	var answer *verdict
	switch e.Name {
	case "SessionStart":
		answer, err = g.onStart(e)
	case Claude.ToolEvent(), Gemini.ToolEvent():
		answer, err = g.onTool(e)
	}
	if answer == nil || err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(struct {
		Output *verdict `json:"hookSpecificOutput"`
	}{answer})
}

// conversation is Conversation, after guarding a client that was started for a task.
func (g Guard) conversation(e event) (*Conversation, error) {
	c, err := g.Conversation(e.Session)
	dir := os.Getenv(taskstore.WorktreeVariable)
	if err != nil || dir == "" || c != nil {
		return c, err
	}
	task, err := g.Tasks().Active(dir)
	if err != nil {
		return nil, err
	}
	return g.TurnOn(e.Session, e.client, cmp.Or(e.Dir, dir), task)
}

// onStart repeats the mark, which a summary of the conversation may have dropped.
func (g Guard) onStart(e event) (*verdict, error) {
	c, err := g.conversation(e)
	if err == nil && c == nil && e.Source == "fork" {
		c = &Conversation{Session: e.Session, Since: time.Now(), Undecided: true}
		if err = home.Write(g.conversationPath(e.Session), c); err == nil {
			c, err = g.settleFork(c, e, 0)
		}
	}
	if err != nil || c == nil || c.Undecided {
		return nil, err
	}
	task, err := g.Held(c)
	return &verdict{Event: e.Name, Context: c.Briefing(task)}, err
}

// Briefing tells the model how to work under the guard, with the task that it holds or with nil.
func (c *Conversation) Briefing(task *taskstore.Task) string {
	if task == nil {
		return fmt.Sprintf("The guard is on (%s): %v.", c.Mark(), c.errNoTask())
	}
	advice := "Give file tools absolute paths inside it."
	switch c.Client {
	case Gemini:
		advice += " read_file and the search tools skip it, because git ignores it: read and search with the shell."
	case Codex:
		advice += " If the guard's sandbox cannot start inside your own, ask to run the command with escalated permissions; it stays confined."
	}
	return fmt.Sprintf("The guard is on (%s). Task %s lives in %s. %s Shell commands start there, in a sandbox with no network; "+
		"/tmp lasts for one command and $HOME for the task. report attaches your changes as the patch, committed or not.",
		c.Mark(), task.ID, task.Worktree, advice)
}

func (g Guard) onTool(e event) (*verdict, error) {
	c, err := g.conversation(e)
	if c != nil && c.Undecided {
		c, err = g.settleFork(c, e, transcriptPatience)
	}
	if err != nil {
		return nil, err
	}
	task, err := g.Held(c)
	if err != nil {
		return nil, err
	}
	if task != nil {
		task.Touch()
	}

	switch tool := e.client.wireTool(e.Tool); {
	case c != nil && (tool == "join" || tool == "leave" || tool == "retract"):
		return nil, fmt.Errorf("%s is closed to a conversation that has seen a stranger's task; the owner can call it from another", tool)
	case tool == "claim" || tool == "report" || tool == "release":
		return g.issueTicket(e)
	case c == nil || tool != "":
		return nil, nil
	}
	return g.decide(e, c, task)
}

// issueTicket leaves Codex's call as it is: a rewrite there would also approve it. Codex tells the
// server the call's id, which serves as the code.
func (g Guard) issueTicket(e event) (*verdict, error) {
	ticket := &Ticket{Session: e.Session, Client: e.client}
	if e.client == Codex {
		return nil, home.Write(g.ticketPath(e.CallID), ticket)
	}
	code := rand.Text()
	return e.rewrite(e.arguments().set(TicketArgument, code)), home.Write(g.ticketPath(code), ticket)
}
