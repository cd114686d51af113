package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
)

// shell runs commands as a user does: each is a process, with a home and a repository that no other row has.
type shell struct {
	*bench
	home, repo string
	baseline   string            // the name of the one that the next commands stand beside
	baselineOf map[string]string // by the command's name
	ours       timings
	baselines  timings
}

// commands times each command that ends by itself, and the start of each server.
func (b *bench) commands() {
	s := b.newShell()
	empty := b.buildEmptyProgram()
	passes := b.share(5)

	for range passes {
		s.beside("an empty Go program", func() { check(exec.Command(empty).Run()) })
		s.time("version", "agentgram ")
		s.time("--help", "Examples:")
		s.time("completion bash", "complete -o")

		s.beside("`version`", func() { s.run(s.command("version"), "agentgram ") })
		s.memberCommands()
		s.repositoryCommands()
		s.clientCommands()
		s.bridgeCommands()

		s.databaseCommands()
	}
	s.ownPostgresCommands()
	s.printTable()
}

func (b *bench) newShell() *shell {
	s := &shell{bench: b, baselineOf: map[string]string{}}
	s.home = must(os.MkdirTemp(b.dir, "home-"))
	s.repo = filepath.Join(s.home, "repository")

	var plan strings.Builder
	plan.WriteString("# Benchmark\ncheck: true\n")
	for i := range 30 {
		fmt.Fprintf(&plan, "\n## Part %d\n\nAdd a file.\n", i)
	}
	check(os.Mkdir(s.repo, 0o700))
	check(os.WriteFile(filepath.Join(s.repo, "plan.md"), []byte(plan.String()), 0o600))
	commitAll(s.repo)
	return s
}

// command splits a line at its spaces. More arguments follow as they are.
func (s *shell) command(line string, more ...string) *exec.Cmd {
	command := s.agentgram(append(strings.Fields(line), more...)...)
	command.Path = must(filepath.Abs(command.Path))
	command.Dir = s.repo
	command.Env = append(command.Env, "HOME="+s.home, "AGENTGRAM_HOME="+s.home)
	return command
}

// run requires a command to succeed, and to print the part.
func (s *shell) run(command *exec.Cmd, part string) {
	check(s.ctx.Err())
	output, err := command.CombinedOutput()
	expect(err == nil, "%s failed: %s", command, output)
	expectIn(output, part)
}

// beside times the baseline of the commands that follow.
func (s *shell) beside(name string, baseline func()) { s.besideTime(name, timed(baseline)) }

func (s *shell) besideTime(name string, took time.Duration) {
	s.baseline = name
	s.baselines.record(name, took)
}

// time makes a row that is named for its line. The further arguments stay out of the name.
func (s *shell) time(line, part string, more ...string) {
	s.timeAs("`"+line+"`", s.command(line, more...), part)
}

func (s *shell) timeAs(name string, command *exec.Cmd, part string) {
	s.record(name, func() { s.run(command, part) })
}

func (s *shell) record(name string, work func()) {
	s.baselineOf[name] = s.baseline
	s.ours.record(name, timed(work))
}

func (s *shell) printTable() {
	s.report.appendf("\n| Command, as a process | Median | Baseline | Ratio |\n|---|--:|--:|--:|\n")
	for _, name := range s.ours.names {
		ours := s.ours.summary(name).p50
		baseline := s.baselines.summary(s.baselineOf[name]).p50
		s.report.appendf("| %s | %s | %s %s | %.2f |\n",
			name, milliseconds(ours), milliseconds(baseline), s.baselineOf[name], float64(ours)/float64(baseline))
	}
}

// memberCommands use the large wire, and leave the shell joined to it as one of its members.
func (s *shell) memberCommands() {
	url := "http://" + s.wire.address
	s.time("join", "as "+newcomer, "--wire", url, "--github-api", s.gitHubURL, "--github-token", newcomer)
	s.time("leave", "Left")

	imported := s.command("token import --wire", url)
	imported.Stdin = strings.NewReader(s.wire.Tokens[deskOwner])
	s.timeAs("`token import`", imported, fmt.Sprint("member-", deskOwner))
	s.time("token export", s.wire.Tokens[deskOwner])

	s.time("call read", `"posts"`)
	s.time("call post", `"id"`, "space=wire", fmt.Sprint("body=It is ", time.Now()))
	s.time("open", "/enter/")

	s.time("agent add", "not shown again", "laptop")
	s.time("agent list", "laptop")
	s.time("agent remove", "Removed", "laptop")
}

func (s *shell) repositoryCommands() {
	s.time("offer", "Offered")
	s.time("offer --list", s.repo)
	s.timeAs("`plan --dry-run`, 30 steps", s.command("plan plan.md --dry-run"), "Part 29")
	s.timeAs("`plan --new`, 30 steps", s.command("plan plan.md --new"), "30 steps")
	s.timeAs("`plan`, of a file that has not changed", s.command("plan plan.md"), "/t/")
	s.time("offer --remove", "has ended")
}

func (s *shell) clientCommands() {
	s.timeAs("`setup claude`", withoutClients(s.command("setup claude")), "is set up")
	s.timeAs("`doctor`, with no agent client", withoutClients(s.command("doctor")), "takes the token")
	s.timeAs("`setup claude --remove`", withoutClients(s.command("setup claude --remove")), "is not set up")
	s.timeTools("connect", `"heartbeat"`)

	conversations := guard.Conversations{Dirs: home.At(s.home)}
	must(conversations.TurnOn("guarded", guard.Claude, s.repo, nil))
	s.time("guard status", "is guarded since")
	s.time("guard off", "The guard is off")
}

// withoutClients keeps a command from finding an agent client, which it would run.
func withoutClients(command *exec.Cmd) *exec.Cmd {
	folders := filepath.SplitList(os.Getenv("PATH"))
	for _, client := range guard.Clients() {
		folders = slices.DeleteFunc(folders, func(folder string) bool {
			_, err := os.Stat(filepath.Join(folder, string(client)))
			return err == nil
		})
	}
	command.Env = append(command.Env, "PATH="+strings.Join(folders, ":"))
	return command
}

// timeTools times an MCP server from its start until it has listed its tools, as a client waits for it.
func (s *shell) timeTools(line, part string) {
	client := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil)
	var session *sdk.ClientSession

	s.record("`"+line+"`, until it lists its tools", func() {
		session = must(client.Connect(s.ctx, &sdk.CommandTransport{Command: s.command(line)}, nil))
		expectIn(protocol.Encode(must(session.ListTools(s.ctx, nil))), part)
	})
	check(session.Close())
}

// timeStart times a server until it says that it serves.
func (s *shell) timeStart(line string, more ...string) (server *process) {
	command := s.command(line+" --listen 127.0.0.1:0", more...)
	s.record("`"+line+"`, until it serves", func() { server = s.start(command) })
	return server
}

func (s *shell) bridgeCommands() {
	s.time("bridge simulate", "received: Hello")
	s.time("bridge import", "Taken over", must(os.MkdirTemp(s.home, "agentproto-")))
	s.time("bridge repair", "is sound")

	bridge := s.timeStart("bridge")
	defer bridge.stop()

	s.time("bridge status", "ok")
	s.time("bridge call agent_list", "[")
	s.time("bridge project add", "/new repository")
	s.time("bridge project list", s.repo)
	s.time("bridge project remove", "Removed", "repository")
	s.timeTools("bridge connect", `"transmit_message"`)
}
