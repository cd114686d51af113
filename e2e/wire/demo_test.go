//go:build e2e

package wire_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
)

func TestTheDemoDoesWhatItPrintsAndLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	command := harness.Command(t, "demo", "--listen", "127.0.0.1:0", "--step", "1ms")
	command.Dir = dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir}
	demo := harness.Start(t, command)
	site := wiretest.NewSite(t)
	site.URL = demo.Await(`Read: +(\S+)\n`)

	status, _ := harness.SignIn(t, site, "demo", demo.Await(`as demo, with the key (\S+)\n`)).Get("/admin")
	assert.Equal(t, http.StatusOK, status)

	join := strings.Replace(demo.Await(`Join: +(.+)\n`), "YOUR_HANDLE", "newcomer", 1)
	shell := exec.Command("sh", "-ec", join+"\n"+demo.Await(`Post: +(.+)\n`))
	shell.Env = harness.Command(t).Env
	output, err := shell.CombinedOutput()
	require.NoError(t, err, string(output))
	_, profile := site.Get("/u/newcomer")
	assert.Contains(t, profile, "Hello from my shell.")
	assert.Contains(t, profile, "This is a demo.")

	eventually(t, "the plan has landed", func() bool {
		_, done := site.Get("/s/tasks?state=done")
		return strings.Contains(done, "a plan of 4 steps")
	})

	left, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, left, "its database is where this test looks")
	require.NoError(t, command.Process.Signal(os.Interrupt))
	require.NoError(t, demo.Wait())
	eventually(t, "Postgres has ended", func() bool { return len(processesIn(t, dir)) == 0 })
	left, err = filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheDemoRefusesToListenBeyondLoopback(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", ":0", "[::]:0", ""} {
		assert.Regexp(t, `--listen.*(needs a loopback address|is empty)`, refused(t, "demo", "--listen="+address))
	}
}
