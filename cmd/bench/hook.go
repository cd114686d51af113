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

const hookEvent = `{"hook_event_name":"PreToolUse","session_id":%q,"cwd":%q,` +
	`"tool_name":"Bash","tool_input":{"command":"go test ./..."}}`

// hook times the whole process, as an agent's client starts it before each tool call.
func (b *bench) hook() {
	empty := b.buildEmptyProgram()
	project := filepath.Join(b.dir, "project")
	b.guardConversation("guarded", project)

	starting := func(command func() *exec.Cmd, conversation, part string) func() sample {
		event := fmt.Appendf(nil, hookEvent, conversation, project)
		return func() sample {
			return timeEach(b.share(100), func(int) time.Duration {
				process := command()
				process.Stdin = bytes.NewReader(event)
				return timed(func() { expectIn(must(process.Output()), part) })
			})
		}
	}

	hook := func() *exec.Cmd { return b.agentgram("guard", "hook") }
	rounds := b.alternate(
		starting(func() *exec.Cmd { return exec.Command(empty) }, "", ""),
		starting(hook, "free", ""),
		starting(hook, "guarded", "guard exec"),
	)
	b.report.time("`guard hook`, without a task", rounds[1].p50, rounds[1],
		rounds[0].p50, "empty Go program", atMost(8))
	b.report.time("`guard hook`, with a task", rounds[2].p50, rounds[2],
		rounds[0].p50, "empty Go program", atMost(8))
}

func (b *bench) buildEmptyProgram() string {
	program := filepath.Join(b.dir, "empty")
	check(os.WriteFile(program+".go", []byte("package main\n\nfunc main() {}\n"), 0o600))
	check(exec.Command("go", "build", "-o", program, program+".go").Run())
	return program
}

// guardConversation puts a conversation under the guard, with a task in a new project.
func (b *bench) guardConversation(conversation, project string) {
	check(os.Mkdir(project, 0o700))

	dirs := home.At(b.dir)
	hold := taskstore.Hold{ID: "41", Wire: "http://" + b.wire.address}
	task := must(taskstore.At(dirs).Begin(b.ctx, taskstore.Claim{Hold: hold, Project: project}))
	must(guard.Conversations{Dirs: dirs}.TurnOn(conversation, guard.Claude, project, task))
}
