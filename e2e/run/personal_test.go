//go:build e2e

package run_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browse gets a page, or posts a form to it.
func browse(t *testing.T, browser *http.Client, address string, form url.Values) string {
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")

	response, err := browser.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

// onTerminal runs agentgram to its end, and returns what a terminal was shown.
func (o *owner) onTerminal(args ...string) string {
	command := o.agentgram(args...)
	terminal, err := pty.Start(command)
	require.NoError(o.t, err)
	defer terminal.Close()

	shown, _ := io.ReadAll(terminal) // it ends with an error when the program has gone
	require.NoError(o.t, command.Wait(), "%s", shown)
	return string(shown)
}

func TestThePersonalWireIsPrivateSharedAndKeepsItsPort(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.Extra = append(o.Extra, "DATABASE_URL=postgres:///elsewhere?host="+t.TempDir(), "AGENTGRAM_LIMITS=body=10")
	o.write("one.md", "# The first plan\n"+step("one", "none", "DO: touch one\n\n"+strings.Repeat("word ", 5000)))
	o.write("two.md", "# The second plan\n"+step("two", "none", "DO: touch two"))

	// Both find no wire, and start the same one.
	other := o.start("run", "two.md", "--command", obey)
	output := o.exits(0, "run", "one.md", "--command", obey)
	require.NoError(t, other.Wait())
	page := find(t, `Watch it at (\S+)`, output)

	started := o.exits(0, "personal", "start")
	address := find(t, `at (http://\S+)\. `, started)
	assert.Contains(t, other.Output(), "Watch it at "+address+"/")
	assert.NotRegexp(t, `ag[kw]_`, output+started+read(t, o.wireFile("wire.log"))+read(t, o.wireFile("pages.json")))
	assert.NotContains(t, output+started, "agl_", "a pipe gets no link")
	assert.Contains(t, o.exits(1, "call", "spaces"), "--wire personal", "it has not become the default")

	o.exits(0, "personal", "stop")
	assert.Equal(t, started, o.exits(0, "personal", "start"))

	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	browser := &http.Client{Jar: jar}
	signIn := browse(t, browser, page, nil)
	assert.NotContains(t, signIn, "The first plan")
	link := find(t, `at (http://\S+)`, o.onTerminal("personal", "start"))
	assert.Contains(t, browse(t, browser, link, nil), "This link works once")
	browse(t, browser, link, url.Values{})
	assert.Contains(t, browse(t, browser, page, nil), "The first plan")
	assert.NotContains(t, read(t, o.wireFile("wire.log")), "agl_")

	// Another program takes the port while the wire is stopped.
	o.exits(0, "personal", "stop")
	_, visits := countVisits(t, strings.TrimPrefix(address, "http://"))
	assert.Contains(t, o.exits(0, "call", "--wire", "personal", "read", "space=tasks"), "The second plan")
	again := o.exits(0, "run", "one.md", "--command", obey)
	assert.Equal(t, branchOf(t, output), branchOf(t, again), "the plan is known though the wire has moved")
	assert.NotContains(t, again, address+"/")
	assert.Zero(t, visits.Load())
}

func TestThePersonalWireStopsWhenIdleAndMendsALostToken(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	o.Home = filepath.Join(o.Home, strings.Repeat("longer-than-a-socket-allows", 4))

	require.NoError(t, o.start("personal", "serve", "--idle", "100ms").Wait())
	assert.FileExists(t, o.wireFile("data/postgres/data/PG_VERSION"))
	assert.NoFileExists(t, o.wireFile("data/postgres/data/postmaster.pid"))

	post := []string{"call", "--wire", "personal", "post", "space=tasks", "body=Text."}
	o.exits(0, append(post, "title=Before")...)
	assert.Contains(t, o.exits(1, "personal", "serve"), "running already")

	o.exits(0, "personal", "stop")
	require.NoError(t, os.Remove(o.wireFile("token.json")))
	o.exits(0, append(post, "title=After")...)
	assert.Contains(t, o.exits(0, "call", "--wire", "personal", "read", "space=tasks"), "Before")
}

// An agent client ends a command with all its descendants.
func TestThePersonalWireIsNoDescendantOfTheCommandThatStartedIt(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# A plan\n"+step("one", "none", "DO: sleep 600"))
	run := o.start("run", "plan.md", "--command", obey)
	run.Await(`Watch it at `)

	for pid := o.wireProcess(); pid > 1; {
		require.NotEqual(t, run.Cmd.Process.Pid, pid)
		parent, err := strconv.Atoi(find(t, `PPid:\s+(\d+)`, read(t, fmt.Sprintf("/proc/%d/status", pid))))
		require.NoError(t, err)
		pid = parent
	}
}
