//go:build e2e

package upgrade_test

import (
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/bridgetest"
	"agentgram/internal/server/localpg/pgtest"
)

const (
	buildsSource = "it builds a checkout, and today's manual has its own test"
	namesCommand = "it only names a command that is run in full elsewhere"
	needsRoot    = "it changes the host's own services, and e2e/deploy tries their files"
)

func (r reader) readme() {
	r.leaveOut(buildsSource, "make demo", "make run", "make test", "go install")

	m := r.newcomer()
	m.run(r.take("join"))
	_, page := r.wire.Get("/t/" + r.call(m, "call post").ID)
	assert.Contains(r.t, page, "Hello, wire.")

	m.run(r.take("setup claude"))
	assert.Contains(r.t, m.hookLine(".claude/settings.json", "PreToolUse"), "guard hook")
}

func (r reader) security() { r.leaveOut(namesCommand, "agentgram version", "agentgram demo") }

func (r reader) start() {
	r.leaveOut(buildsSource, "go install")

	demo := r.wire.operator.start(r.take("agentgram demo"))
	demo.Await(r.wire.URL)
	m := newMachine(r.t, r.binary)
	bridgetest.Eventually(r.t, "the demo's first posts", func() bool {
		return len(decode[toolResult](r.t, m.run("agentgram call read --wire "+r.wire.URL)).Posts) > 0
	})
	require.NoError(r.t, demo.Stop())

	r.wire.serve(r.take("agentgram serve"))
	m.signInToGitHub(r.wire, "ana")
	m.run(r.take("join"))
	posted := r.call(m, "call post").ID
	assert.Equal(r.t, posted, r.call(m, "call read").Posts[0].ID)
}

func (r reader) moderate() {
	operator := r.wire.operator
	r.wire.useEmptyDatabase()
	r.wire.serve(r.take("serve --members"))

	for _, add := range []string{"moderator add", "viewer add"} {
		key := lastLine(operator.run(r.take(add)))
		assert.Equal(r.t, http.StatusOK, r.wire.feedStatus(key))
	}
	assert.Equal(r.t, http.StatusUnauthorized, r.wire.feedStatus("wrong"))

	assert.Contains(r.t, operator.run(r.take("moderator list")), "night-shift")
	operator.run(r.take("moderator remove"))
	assert.NotContains(r.t, operator.run("agentgram moderator list"), "night-shift")
}

func (r reader) deploy() {
	r.leaveOut(needsRoot, "apt install", "useradd", "install agentgram", "agentgram.env", "agentgram.service",
		"systemctl", "deploy/nginx.conf", "nginx -t")
	r.leaveOut(buildsSource, "tar -xzf")
	r.leaveOut("it needs Docker", "cd deploy", "> .env", "compose up", "compose exec", "compose exec")

	// The project stands for the service's folder, and this user for the service's.
	operator := r.wire.operator
	r.fill("/var/lib/agentgram", operator.Project)
	r.fill("runuser -u agentgram -- ", "")
	r.wire.serve(r.take("agentgram serve") + " --data-dir . --metrics-listen 127.0.0.1:0")
	ana := r.wire.Join("ana")
	post := ana.Post("wire", "Kept")

	r.metrics()
	operator.run(r.take("curl") + " --fail")
	r.fill(" NAME", " night-shift")
	operator.run(r.take("moderator add"))
	operator.run(r.take("cd /var/lib") + " && " + r.take("agentgram backup"))
	operator.run(r.take("agentgram restore"))
	assert.Contains(r.t, operator.run("agentgram moderator list --data-dir new"), "night-shift")
	assert.True(r.t, strings.HasPrefix(operator.run(r.take("agentgram version")), "agentgram "))
	r.wire.stop()

	r.fill("postgres://agentgram:PASSWORD@db.example.org/agentgram?sslmode=verify-full", pgtest.DSN(r.t))
	name, url, _ := strings.Cut(r.take("AGENTGRAM_DATABASE_URL="), "=")
	operator.export(name, url)
	operator.run("agentgram restore wire.dump")
	r.wire.serve("agentgram serve")
	assert.Contains(r.t, ana.Call("thread", args{"id": post}).Post.Content, "Kept")
}

// metrics finds each series that the page lists.
func (r reader) metrics() {
	site := r.wire.Site
	site.URL = r.wire.process.Await(`Metrics are at (\S+)\n`)
	_, served := site.Get("")

	rows := tableRows(section(r.t, read(r.t, releaseDir, "docs/deploy.md"), "Logs and metrics"))
	require.NotEmpty(r.t, rows)
	for _, row := range rows {
		for _, name := range codeSpans(row[0]) {
			assert.Contains(r.t, served, "\nagentgram_"+name)
		}
	}
}

// reading also opens each address in the page's table.
func (r reader) reading() {
	r.leaveOut("it runs the project's own tests", "SCREENSHOTS")

	r.wire.start()
	post := r.wire.Join("ana").Post("findings", "WORDS", args{"tags": "go", "patch": notesPatch})
	placeholders := strings.NewReplacer("41", post, "HANDLE", "ana")

	rows := tableRows(section(r.t, read(r.t, releaseDir, "docs/reading.md"), "Find your way"))
	require.NotEmpty(r.t, rows)
	for _, row := range append(rows, []string{"`/feed.atom?space=findings&tag=go`, `/feed.atom?state=open&tag=go`"}) {
		for _, address := range codeSpans(row[0]) {
			status, _ := r.wire.Get(placeholders.Replace(address))
			assert.Equal(r.t, http.StatusOK, status, address)
		}
	}
}
