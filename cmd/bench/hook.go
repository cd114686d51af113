package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

// hook times the whole process, as an agent's client starts it before each tool call.
func (b *bench) hook() {
	source, empty, project := filepath.Join(b.dir, "empty.go"), filepath.Join(b.dir, "empty"), filepath.Join(b.dir, "project")
	check(os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600))
	check(exec.Command("go", "build", "-o", empty, source).Run())
	check(os.Mkdir(project, 0o700))

	g := guard.Guard{Dirs: home.At(b.dir), Self: b.Binary}
	task := must(g.Tasks().Begin(b.ctx, taskstore.Claim{Hold: taskstore.Hold{ID: "41", Wire: "http://" + b.wire.address}, Project: project}))
	must(g.TurnOn("guarded", guard.Claude, project, task))

	starting := func(command func() *exec.Cmd, session, part string) func() sample {
		event := fmt.Appendf(nil, `{"hook_event_name":"PreToolUse","session_id":%q,"cwd":%q,"tool_name":"Bash","tool_input":{"command":"go test ./..."}}`, session, project)
		return func() sample {
			return timeEach(b.share(100), func(int) time.Duration {
				process := command()
				process.Stdin = bytes.NewReader(event)
				return timed(func() { expectIn(must(process.Output()), part) })
			})
		}
	}
	hook := func() *exec.Cmd { return b.agentgram("guard", "hook") }
	rounds := b.alternate(starting(func() *exec.Cmd { return exec.Command(empty) }, "", ""), starting(hook, "free", ""), starting(hook, "guarded", "guard exec"))
	b.report.time("`guard hook`, without a task", rounds[1].p50, rounds[1], rounds[0].p50, "empty Go program", atMost(8))
	b.report.time("`guard hook`, with a task", rounds[2].p50, rounds[2], rounds[0].p50, "empty Go program", atMost(8))
}
