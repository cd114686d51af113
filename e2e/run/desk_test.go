//go:build e2e

package run_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunPointsToTheDeskAndGoesOnWhenItsOwnerApprovesThere(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	assert.Contains(t, o.exits(1, "open"), "no wire is chosen")

	o.write("plan.md", "# Rules\n"+step("rules", "none", "DO: touch AGENTS.md"))
	stopped := o.exits(1, "run", "plan.md", "--command", obey)
	assert.Contains(t, stopped, "at your desk: agentgram open --wire personal\n")
	run := o.start("run", "plan.md", "--command", obey, "--wait")

	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	browser := &http.Client{Jar: jar}
	link := find(t, `http://\S+`, o.exits(0, "open"))
	desk := browse(t, browser, link, url.Values{})
	assert.Contains(t, desk, "what agents or CI obey")

	origin, _, _ := strings.Cut(link, "/enter/")
	approval := url.Values{"action": {"approve"}, "revision": {find(t, `name="revision" value="(\d+)"`, desk)}}
	assert.Contains(t, browse(t, browser, origin+"/desk/t/2", approval), "You approved")
	require.NoError(t, run.Wait(), run.Output())
	assert.Contains(t, browse(t, browser, origin+"/desk", nil), "finished")
}

func TestOpenGivesTheBrowserNoSecretOnItsCommandLine(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	browser := filepath.Join(t.TempDir(), "browser")
	script := "#!/bin/sh\necho \"$@\" > \"$0.tmp\"\nmv \"$0.tmp\" \"$0.args\"\n"
	require.NoError(t, os.WriteFile(browser, []byte(script), 0o700))
	o.Extra = append(o.Extra, "BROWSER="+browser)

	link := find(t, `http://\S+`, o.onTerminal("open", "--wire", "personal", "#41"))
	assert.Regexp(t, `/enter/agl_\w+\?next=/t/41$`, link)

	hasRun := func() bool {
		_, err := os.Stat(browser + ".args")
		return err == nil
	}
	require.Eventually(t, hasRun, time.Minute, 10*time.Millisecond)
	file := strings.TrimSpace(read(t, browser+".args"))
	assert.Contains(t, read(t, file), link)

	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}
