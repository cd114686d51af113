package connect_test

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/git/gittest"
)

func run(t *testing.T, dir string, env []string, args ...string) {
	command := exec.Command("sh", args...)
	command.Dir = dir
	command.Env = append(append(git.Environ(), git.Isolated(dir).Env...), env...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestClientState1GoesOnWorking(t *testing.T) {
	m := newMachine(t)
	project := gittest.New(t,
		".gitattributes", "*.bat text eol=crlf\n", ".gitignore", "modules/\n",
		"edited.bat", "one\ntwo\n", "untouched.bat", "three\n", "lock.txt", "committed\n",
		"CLAUDE.md", "Be brief.\n", "pkg/AGENTS.md", "Be exact.\n", "old/moved.txt", "moved\n", "gone.txt", "gone\n")

	// The first version gave no name, and read under a mark made of the host and the project.
	ana := m.site.Join("ana")
	host, _ := os.Hostname()
	sum := sha256.Sum256([]byte(host + " " + project.Dir))
	reader := hex.EncodeToString(sum[:8])
	m.ben.Post("wire", "Read", args{"body": "Read, @ana."})
	ana.Call("inbox", args{"reader": reader, "cursor": ana.Call("inbox", args{"reader": reader}).Cursor})
	unread := m.ben.Post("wire", "Unread", args{"body": "Unread, @ana."})

	held := m.ben.Post("tasks", "Held")
	ana.Call("claim", args{"id": held, "key": "first"})
	bidOn := m.ben.Post("tasks", "For bids", args{"mode": "bids"})
	bid := ana.Call("bid", args{"id": bidOn, "capability": "Go", "budget": "an hour"}).ID

	script, err := filepath.Abs("testdata/state1/make.sh")
	require.NoError(t, err)
	run(t, project.Dir, []string{
		"STATE=" + m.wire.Dirs.State, "WIRE=" + m.site.URL, "TOKEN=" + ana.Token,
		"HELD=" + held, "KEY=first", "BID_ON=" + bidOn,
		"PREPARE=mkdir modules; echo a > modules/a; echo private > settings.txt; echo prepared > lock.txt",
	}, script)
	worktree := filepath.Join(project.Dir, ".agentgram", "work", held)
	run(t, worktree, nil, "-ec", `printf 'one\r\n2\r\n' > edited.bat; echo new > new.txt; mv old new; rm gone.txt`)

	a := m.start(in(project.Dir))
	notices := a.call("inbox", nil).Notices
	require.Len(t, notices, 1)
	assert.Equal(t, unread, notices[0].Post.ID)

	assert.Equal(t, worktree, a.call("claim", args{"id": held}).Worktree)
	reported := a.call("report", args{"id": held, "result": "Done."})
	assert.Equal(t, []string{"edited.bat", "gone.txt", "new.txt", "new/moved.txt", "old/moved.txt"}, reported.Files)
	assert.NotContains(t, reported.Note, "modules")

	_, patch := m.site.Get("/t/" + reported.Task.Result + "/patch")
	assert.Contains(t, patch, "\n one\n-two\n+2\n")
	_, err = git.Isolated(project.Dir).WithStdin(patch).Run(t.Context(), "apply", "--cached")
	assert.NoError(t, err)

	m.ben.Call("award", args{"bid": bid})
	assert.FileExists(t, a.call("claim", args{"id": bidOn}).Worktree+"/settings.txt", "the offer is prepared")
}
