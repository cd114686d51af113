//go:build e2e

// Package bridge_test runs the bridge as its users do: the built binary, real agents, and kill -9.
package bridge_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	stand "agentgram/internal/bridge/bridgetest"
	"agentgram/internal/bridge/remote"
)

type object = stand.Object

const ana = 42

func TestMain(m *testing.M) {
	stand.Main()
	agents.Isolate()
	m.Run()
}

// machine is one owner's computer, with a bot of their own.
type machine struct {
	*agents.User
	*stand.Client
	t        *testing.T
	telegram *stand.Telegram
	model    agents.Model
	flags    []string
	daemon   *harness.Process
}

func newMachine(t *testing.T) *machine {
	m := &machine{User: agents.NewUser(t), t: t, telegram: stand.NewTelegram(t)}
	m.flags = []string{"--listen", "127.0.0.1:0", "--telegram-api", m.telegram.URL}
	m.AwaitProcessesAtEnd(t)
	return m
}

func (m *machine) dirs() home.Dirs {
	return home.Dirs{
		Config: filepath.Join(m.Home, ".config", "agentgram"),
		State:  filepath.Join(m.Home, ".local", "state", "agentgram"),
	}
}

func (m *machine) runtimeFile() string {
	return filepath.Join(m.dirs().State, "bridge", "runtime.json")
}

func (m *machine) useAgent(name string, command ...string) {
	for i, word := range command {
		command[i] = guard.Quote(word)
	}
	m.flags = append(m.flags, "--adapter", name+"="+strings.Join(command, " "))
}

func (m *machine) agentgram(args ...string) *exec.Cmd {
	command := exec.Command(harness.Binary(m.t), args...)
	command.Dir = m.Project
	command.Env = m.Env(m.model)
	return command
}

// run requires a command to succeed, and returns what it printed.
func (m *machine) run(stdin string, args ...string) string {
	m.t.Helper()
	command := m.agentgram(args...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	require.NoError(m.t, err, "%s", output)
	return string(output)
}

func (m *machine) start() { m.serve(m.agentgram(append([]string{"bridge"}, m.flags...)...)) }

func (m *machine) serve(command *exec.Cmd) {
	m.daemon = harness.Start(m.t, command)
	m.daemon.Await(`serving on (\S+)\n`)
	runtime, err := remote.Read(m.runtimeFile())
	require.NoError(m.t, err)
	m.Client = stand.NewClient(m.t, runtime)
}

func (m *machine) crash() {
	m.daemon.Kill()
	m.start()
}

// pair goes from a bot's token to a working chat with the one command, which stays as the bridge.
func (m *machine) pair(flags ...string) {
	command := m.agentgram(append(append([]string{"bridge", "pair", "telegram"}, m.flags...), flags...)...)
	command.Stdin = strings.NewReader(stand.BotToken + "\r\n")
	m.serve(command)
	m.telegram.Write(ana, "/start "+m.daemon.Await(`t\.me/stand_in_bot\?start=(\w+) `))
	m.daemon.Await(`Paired`)
	m.telegram.Await("Paired.")
}
