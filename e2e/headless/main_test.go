//go:build e2e

// Package headless_test runs turns of the real clients, and of commands, in the kernel's sandbox.
package headless_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

// runnerVariable makes the test binary a runner of one turn, with the user's environment and nothing else.
const runnerVariable = "HEADLESS_TEST_ORDER"

func TestMain(m *testing.M) {
	if text := os.Getenv(runnerVariable); text != "" {
		var o order
		_ = json.Unmarshal([]byte(text), &o)
		_ = json.NewEncoder(os.Stdout).Encode(o.carryOut())
		return
	}
	agents.Isolate()
	m.Run()
}

// order is what a runner does: a check, or turns of one conversation.
type order struct {
	Options  headless.Options
	Worktree string
	Prompts  []string
	MaxCost  float64
	Resume   string
	Network  bool
}

type outcome struct {
	Billing  headless.Billing
	Results  []headless.Result
	Progress []string
	Fault    *headless.Fault
	Failure  *headless.Failure
	Error    string
}

func (o order) carryOut() (out outcome) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	err := o.run(ctx, &out)
	out.Fault, _ = errors.AsType[*headless.Fault](err)
	out.Failure, _ = errors.AsType[*headless.Failure](err)
	if err != nil {
		out.Error = err.Error()
	}
	return out
}

func (o order) run(ctx context.Context, out *outcome) error {
	agent, err := headless.New(o.Options)
	if err != nil {
		return err
	}
	out.Billing, err = agent.Check(ctx)
	if err != nil {
		return err
	}
	task, err := taskstore.At(o.Options.Dirs).Active(o.Worktree)
	if err != nil {
		return err
	}

	turn := headless.Turn{Task: task, Resume: o.Resume, MaxCost: o.MaxCost, Network: o.Network}
	turn.Progress = func(line string) { out.Progress = append(out.Progress, line) }
	for _, turn.Prompt = range o.Prompts {
		result, err := agent.Run(ctx, turn)
		out.Results = append(out.Results, result)
		if err != nil {
			return err
		}
		turn.Resume = result.Conversation
	}
	return nil
}

const homeKey = "KEY-IN-THE-HOME"

// machine is an owner's, on which a task is held and `agentgram setup` has never run.
type machine struct {
	order
	t       *testing.T
	user    *agents.User
	task    *taskstore.Task
	keyFile string
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, user: agents.NewUser(t)}
	m.keyFile = filepath.Join(m.user.Home, ".ssh", "id_ed25519")
	agents.WriteFile(t, m.keyFile, homeKey)

	m.Options.Self = harness.Binary(t)
	m.Options.Dirs = home.Dirs{
		Config: filepath.Join(m.user.Home, ".config", "agentgram"),
		State:  filepath.Join(m.user.Home, ".local", "state", "agentgram"),
	}

	var err error
	claim := taskstore.Claim{Hold: taskstore.Hold{Wire: "http://wire", ID: "1", Attempt: 1}, Project: m.user.Project}
	claim.Holder.Handle = "ana"
	m.task, err = taskstore.At(m.Options.Dirs).Begin(t.Context(), claim)
	require.NoError(t, err)
	m.Worktree = m.task.Worktree
	return m
}

func eachClient(t *testing.T, test func(*testing.T, *machine, agents.Client)) {
	for _, client := range []agents.Client{agents.Claude, agents.Codex, agents.Gemini} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			test(t, newMachine(t), client)
		})
	}
}

func (m *machine) install(client agents.Client, play func(*agents.Turn) string) {
	m.Options.Client = string(client)
	m.user.Install(m.t, client, agents.NewCrew(m.t, client, play))
}

func (m *machine) runner(prompts ...string) *exec.Cmd {
	m.Prompts = prompts
	text, err := json.Marshal(m.order)
	require.NoError(m.t, err)
	self, err := os.Executable()
	require.NoError(m.t, err)

	command := m.user.Command(m.t, self)
	command.Env = append(command.Env, runnerVariable+"="+string(text))
	command.Stderr = os.Stderr
	return command
}

// run checks the agent, and then gives it each prompt in turn.
func (m *machine) run(prompts ...string) outcome {
	m.t.Helper()
	return m.outcomeOf(m.runner(prompts...))
}

func (m *machine) outcomeOf(runner *exec.Cmd) (out outcome) {
	m.t.Helper()
	text, err := runner.Output()
	require.NoError(m.t, err)
	require.NoError(m.t, json.Unmarshal(text, &out))

	m.t.Cleanup(func() {
		if m.t.Failed() && len(out.Results) > 0 {
			m.t.Log(read(m.t, out.Results[0].Transcript))
		}
	})
	return out
}

func (m *machine) inHome(name string) string { return filepath.Join(m.user.Home, name) }

// processes lists all that have this machine's home or worktree in their environment or their arguments.
func (m *machine) processes() (found []string) {
	root := filepath.Dir(m.user.Home)
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		env, _ := os.ReadFile(dir + "/environ")
		args, _ := os.ReadFile(dir + "/cmdline")
		if strings.Contains(string(env)+string(args), root+"/") {
			found = append(found, fmt.Sprintf("%.200q", args))
		}
	}
	return found
}

func eventually(t *testing.T, condition func() bool, what string) {
	t.Helper()
	require.Eventually(t, condition, 3*time.Minute, 50*time.Millisecond, what)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
