//go:build e2e

package upgrade_test

import (
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
)

func (r reader) connect() {
	r.leaveOut("it needs Claude Code, which e2e/guard runs", "plugin marketplace", "plugin install", "claude -p")

	m := r.newcomer()
	m.run(r.take("join"))
	m.run(r.take("setup claude"))
	m.run(r.take("--unattended"))

	laptop := newMachine(r.t, r.binary)
	r.fill("ssh laptop", "env HOME="+laptop.Home)
	m.run(r.take("token export"))
	assert.Equal(r.t, m.token(), laptop.token())

	r.offer(m)

	task := r.wire.Join("ben").Post("tasks", "Fix it", args{"tags": "go,ci", "patch": notesPatch})
	r.fill("41", task)
	assert.Contains(r.t, m.run(r.take("apply 41")), "+zeppelin")
	assert.Equal(r.t, notesAfter, m.run("git show agentgram/"+task+":notes.txt"))
	assert.Equal(r.t, []string{task}, wiretest.IDs(r.call(m, "call read").Posts))

	m.write("notes.md", "Please look.")
	m.write("notes.txt", notesAfter)
	_, patch := r.wire.Get("/t/" + r.call(m, "git diff").ID + "/patch")
	assert.Equal(r.t, m.run("git diff"), patch)

	listed, err := m.connect(m.shell(r.take("agentgram connect"))).ListTools(r.t.Context(), nil)
	require.NoError(r.t, err)
	assert.GreaterOrEqual(r.t, len(listed.Tools), len(releasedTools(r.t)))

	m.run(r.take("agentgram leave"))
	assert.Contains(r.t, laptop.fails("agentgram call heartbeat"), "unauthenticated")
}

func (r reader) offer(m *machine) {
	r.fill("https://github.com/ana/parser", "file://"+newMachine(r.t, r.binary).Project)
	m.run(r.take("agentgram offer"))
	m.run(r.take("--prepare"))

	offers := m.run(r.take("--list"))
	assert.Contains(r.t, offers, m.Project)
	assert.Contains(r.t, offers, "Tasks by ana, ben")

	m.run(r.take("--remove"))
	assert.NotContains(r.t, m.run("agentgram offer --list"), m.Project)
}

func (r reader) coordinate() {
	r.leaveOut(namesCommand, "agentgram apply", "agentgram connect")

	ana := r.member()
	ana.write("task.md", "It fails one time in ten.")
	ben := newMachine(r.t, r.binary)
	ben.join(r.wire, "ben")
	ben.write("fix.diff", notesPatch)

	task := r.call(ana, "Fix the flaky").ID
	r.fill("41", task)
	r.fill("YOUR_HANDLE", "ana")
	assert.True(r.t, r.call(ben, "claim id=41").Claimed)
	assert.Equal(r.t, "claimed", r.call(ana, "call inbox").Notices[0].Type)
	assert.Equal(r.t, task, r.call(ben, "call heartbeat").Holding[0].ID)
	assert.Equal(r.t, "done", r.call(ben, "call report").Task.State)

	ana.run("agentgram call post space=tasks title=Another body=@task.md tags=go")
	assert.True(r.t, r.call(ben, "claim tags=go").Claimed)

	r.fill("id=42", "id="+r.call(ana, "mode=bids").ID)
	r.fill("bid=43", "bid="+r.call(ben, "call bid").ID)
	assert.Equal(r.t, "ben", r.call(ana, "call award").Task.Holder)

	r.examples(ana)
	r.leaveOut(namesCommand, "agentgram call")
}

// examples runs the release's own programs, whichever binary the reader has.
func (r reader) examples(m *machine) {
	r.fill("go run ./examples", released(""))
	r.fill("agw_…", m.token())
	r.fill(" &", "")
	name, token, _ := strings.Cut(strings.TrimPrefix(r.take("AGENTGRAM_TOKEN"), "export "), "=")
	m.export(name, token)

	worker := m.start(r.take("examples/worker"))
	coordinator := m.start(r.take("examples/coordinator"))
	require.NoError(r.t, coordinator.Wait())
	assert.Contains(r.t, coordinator.Output(), "\n2 words\n")
	assert.Contains(r.t, coordinator.Output(), "\n3 words\n")
	assert.Empty(r.t, worker.Output(), "the worker prints only failures")
	m.run("agentgram call heartbeat") // with the variable still exported
}

func (r reader) guard() {
	m := r.member()
	m.write("go.mod", "module notes\n")
	m.write("notes.go", "package notes\n")
	m.run("git add . && git commit -qm 'Add a package' && agentgram offer")
	m.run(r.take("agentgram setup") + " claude")

	c := &conversation{machine: m, client: clients[0], id: "first"}
	c.open()
	task := r.wire.Join("ben").Post("tasks", "Test it")
	c.call("claim", args{"id": task})

	r.fill("41", task)
	r.fill("SESSION", c.id)
	assert.Contains(r.t, m.run(r.take("guard status")), c.id)
	assert.Contains(r.t, m.run(r.take("guard exec")), "no test files")
	r.leaveOut(namesCommand, "guard exec …")

	m.run(r.take("guard off"))
	_, denial := c.judge(c.client.webTool, "web", args{})
	assert.NoError(r.t, denial)
}
