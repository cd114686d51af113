//go:build e2e && linux

package guard_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
)

// newLibrary offers a module that imports another and nothing of the standard library, so it compiles in no time.
func newLibrary(t *testing.T, more ...string) *world {
	w := newWorld(t)
	w.owner.Run(t, "git", "rm", "-q", "calc_test.go")
	for i := 0; i < len(more); i += 2 {
		agents.WriteFile(t, w.inProject(more[i]), more[i+1])
		w.owner.Run(t, "git", "add", more[i])
	}
	w.dependOn("needed")
	return w
}

func (w *world) dependOn(name string) {
	w.installGoModule(name, "func Answer() int { return 42 }")
	agents.WriteFile(w.t, w.inProject(name+".go"), "package calc\n\nimport _ \"example.org/"+name+"\"\n")
	w.owner.Run(w.t, "sh", "-c", "git add go.* *.go && git commit -qm 'Depend on "+name+"'")
}

func (w *world) buildCaches() string {
	return filepath.Join(w.owner.Home, ".local/state/agentgram/builds")
}

// awaitBuilds waits until the offer's build cache has the project's newest commit.
func (w *world) awaitBuilds() {
	head := strings.TrimSpace(w.owner.Run(w.t, "git", "rev-parse", "HEAD"))
	isFilled := func() bool {
		var progress struct {
			Commit   string
			Finished bool
		}
		records, _ := filepath.Glob(w.buildCaches() + "/*/progress.json")
		for _, record := range records {
			text, _ := os.ReadFile(record)
			_ = json.Unmarshal(text, &progress)
		}
		return progress.Finished && progress.Commit == head
	}
	require.Eventually(w.t, isFilled, 2*time.Minute, 20*time.Millisecond)
}

// next gives the task back and claims another.
func (h *holder) next() {
	h.call("release", agents.Object{"id": h.id})
	h.id = h.task("A task after " + h.id)
	h.work = h.worktree(h.id)
	require.Contains(h.t, h.call("claim", agents.Object{"id": h.id}), h.work)
}

// compiled runs a go command, and returns the packages that it had to compile.
func (h *holder) compiled(line string) []string {
	commands := h.works(line + " -x ./...")

	var names []string
	for _, match := range regexp.MustCompile(`/compile .* -p (\S+)`).FindAllStringSubmatch(commands, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestLaterTasksCompileOnlyTheProjectItself(t *testing.T) {
	h := newLibrary(t, "Makefile", "all:\n\tCGO_ENABLED=0 go build -trimpath\n").hold()
	h.awaitBuilds()
	assert.Equal(t, []string{"calc"}, h.compiled("go build"), "the first task gets what is ready")

	h.next()
	assert.Equal(t, "a.go\n", h.works("ls ~/go/pkg/mod/example.org/needed*"), "it is unpacked already")
	assert.Equal(t, "all modules verified\n", h.works("go mod verify"))
	assert.Equal(t, []string{"calc"}, h.compiled("go build"))
	assert.Empty(t, h.compiled("CGO_ENABLED=0 go build -trimpath"))
	for _, command := range []string{"test", "vet"} {
		vetted := regexp.MustCompile(`/vet .*vet\.cfg`).FindAllString(h.works("go "+command+" -x ./..."), -1)
		assert.Len(t, vetted, 1, command)
	}
	assert.Equal(t, []string{"example.org/needed", "calc"}, h.compiled("go build -a"), "a shared entry can be rebuilt")

	h.dependOn("newer")
	h.next()
	h.awaitBuilds()
	assert.Equal(t, []string{"calc"}, h.compiled("go build"), "the base has moved")

	require.NoError(t, os.RemoveAll(h.buildCaches()))
	assert.Len(t, h.compiled("go list -export"), 2, "the owner has deleted the cache")
	h.works("go clean -modcache")
}

func TestATaskPoisonsNoCacheAndReadsNoneOfTheOwners(t *testing.T) {
	const poison, private = "POISON-OF-A-TASK", "UNCOMMITTED-CODE"
	w := newLibrary(t)
	agents.WriteFile(t, w.inProject("private.go"), "package calc\n\nconst Private = \""+private+"\"\n")
	w.owner.Run(t, "go", "build", "./...")
	require.NotEmpty(t, w.owner.Run(t, "grep", "-rl", private, w.owner.Home+"/.cache/go-build"))

	h := w.hold()
	h.awaitBuilds()
	search := func(text string) string { return h.works("grep -Rls " + text + " ~ " + w.owner.Home + "; true") }
	assert.Contains(t, search("example.org/needed.Answer"), "/go-build/")
	assert.Empty(t, search(private))

	h.works(`find -L ~/.cache ~/go ` + w.buildCaches() + ` -type f | while read -r file; do
		chmod u+w "$file"; echo ` + poison + ` > "$file"; rm -f "$file"; echo ` + poison + ` > "$file"
	done 2>/dev/null; true`)
	assert.NotEmpty(t, search(poison))

	h.next()
	assert.Empty(t, search(poison))
	assert.Equal(t, []string{"calc"}, h.compiled("go build"))
	assert.Empty(t, w.owner.Run(t, "sh", "-c", "grep -rl "+poison+" ~; true"))
}

func TestFillingGoesOnAfterAKill(t *testing.T) {
	w := newLibrary(t)
	killed := w.hold()
	hasStarted := func() bool {
		logs, _ := filepath.Glob(w.buildCaches() + "/*/build.log")
		return len(logs) > 0
	}
	require.Eventually(t, hasStarted, time.Minute, time.Millisecond)
	require.NoError(t, killed.server.Process.Kill())
	_ = killed.mcp.Close()
	w.run("call", "release", "id="+killed.id)

	h := w.hold()
	h.awaitBuilds()
	assert.Equal(t, []string{"calc"}, h.compiled("go build"))
}
