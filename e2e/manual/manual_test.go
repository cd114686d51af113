//go:build e2e

package manual_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
)

// testPackages narrows the README's `make test` to packages that start a Postgres. The whole of it would take
// minutes, and CI runs that by itself.
const testPackages = "./internal/server/localpg/pgtest ./internal/server/live"

func TestMain(m *testing.M) {
	agents.Isolate()
	m.Run()
}

// readme has every block of code in the README, so that a new one cannot be left untried.
type readme struct{ fromArchive, fromClone, demo, plan, run block }

func readReadme(t *testing.T) readme {
	blocks := readPage(t, filepath.Join(checkout, "README.md")).blocks
	require.Len(t, blocks, 5)
	return readme{fromArchive: blocks[0], fromClone: blocks[1], demo: blocks[2], plan: blocks[3], run: blocks[4]}
}

// The two readers take turns, because the demo has one address.
func TestTheReadmeAndTheTutorialWorkAsWritten(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can become another user")
	}
	readme := readReadme(t)
	downloads := publish(t)

	t.Run("from an archive", func(t *testing.T) {
		r := newReader(t, downloads)
		// The README names the commonest platform, and a reader puts in her own.
		readme.fromArchive.text = strings.ReplaceAll(readme.fromArchive.text, "amd64", runtime.GOARCH)
		r.do("cp " + shared + "/downloads/agentgram/dist/*.tar.gz .")
		r.follow(readme.fromArchive)

		r.followTutorial()
		r.followReadme(readme)
	})

	t.Run("from a clone", func(t *testing.T) {
		r := newReader(t, downloads, "TEST_PACKAGES="+testPackages, "GOFLAGS=-count=1")
		r.borrowBuildCache()
		r.do("git config --global safe.directory " + shared + "/downloads/agentgram/.git")
		r.do("git clone -q file://" + shared + "/downloads/agentgram/.git; cd agentgram")
		printed := r.do(readme.fromClone.text)
		assert.Equal(t, len(strings.Fields(testPackages)), strings.Count(printed, "\nok "), "packages that passed")

		r.followTutorial()
		r.followReadme(readme)
	})
}

func (r *reader) followReadme(readme readme) {
	r.do("cd")
	interrupt := r.serve(readme.demo)
	response, err := http.Get("http://127.0.0.1:8080")
	require.NoError(r.t, err)
	require.NoError(r.t, response.Body.Close())
	assert.Equal(r.t, http.StatusOK, response.StatusCode)
	interrupt()

	// The README's reader has run no plan before, and has a repository of her own.
	r.do("rm -rf ~/.local/state/agentgram")
	r.do(`git init -q reports; cd reports; printf 'test:\n\ttest -f Makefile\n' > Makefile`)
	r.do("git add .; git commit -qm Begin")
	r.do("cat > plan.md <<'EOF'\n" + readme.plan.text + "EOF")

	r.follow(readme.run)
	assert.Contains(r.t, r.do("git show agentgram/plan-1:report.csv"), "name,total")
	r.do("agentgram personal stop")
}

func (r *reader) followTutorial() {
	r.do("cd")
	for _, b := range readPage(r.t, filepath.Join(checkout, "docs", "tutorial.md")).blocks {
		r.follow(b)
	}
	assert.Contains(r.t, r.do("cat README.md"), "Licence: MIT.")
}

// borrowBuildCache gives her a cache of her own, which starts with a link to each entry of ours.
func (r *reader) borrowBuildCache() {
	r.do("mkdir -p ~/.cache; cp -rs " + shared + "/go-build ~/.cache; rm -f ~/.cache/go-build/trim.txt")
}

// publish returns a folder with a repository, agentgram, which has the checkout's files as they are now.
// It has made its archive for this platform.
func publish(t *testing.T) string {
	downloads := t.TempDir()
	require.NoError(t, os.Chmod(downloads, 0o755))
	repository := filepath.Join(downloads, "agentgram")

	run(t, downloads, "git", "init", "-q", "-b", "main", repository)
	run(t, checkout, "git", "--git-dir", filepath.Join(repository, ".git"), "--work-tree", ".", "add", "-A")
	run(t, repository, "git", "-c", "user.name=Ana", "-c", "user.email=ana@example.org", "commit", "-qm", "Release")
	run(t, repository, "git", "reset", "-q", "--hard")

	run(t, repository, "make", "dist", "PLATFORMS=linux/"+runtime.GOARCH)
	return downloads
}

func goEnv(t *testing.T, name string) string {
	return strings.TrimSpace(run(t, ".", "go", "env", name))
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", command, output)
	return string(output)
}
