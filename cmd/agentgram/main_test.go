package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
	"agentgram/internal/wire"
)

func TestMain(m *testing.M) {
	// A command that wrongly starts the personal wire runs this program, which must not run the tests again.
	if len(os.Args) > 1 && os.Args[1] == personal.Name {
		os.Exit(1)
	}
	m.Run()
}

// visibleCommands lists node and every command under it that the help shows.
func visibleCommands(node *kong.Node) []*kong.Node {
	found := []*kong.Node{node}
	for _, child := range node.Children {
		if !child.Hidden {
			found = append(found, visibleCommands(child)...)
		}
	}
	return found
}

// machine is a user's home and working folder, with the files that the examples name. The user has joined a wire,
// which fails the test if it is asked anything.
type machine struct {
	t     *testing.T
	roots []string
}

func newMachine(t *testing.T) machine {
	dump, err := os.ReadFile("../../store/testdata/format-1.dump")
	require.NoError(t, err)

	repo := gittest.New(t, "plan.md", "# Plan\n\n## One\n\nDo it.\n", "notes.md", "Notes.\n", "api/README", "API.\n")
	repo.Git("branch", "taken")
	repo.Write("wire.dump", string(dump))
	repo.Write("cycle.md", "# Plan\n\n## One\nname: one\nafter: one\n\nDo it.\n")
	repo.Write("broken/inbound-endpoints.json", "{")

	user := t.TempDir()
	dirs := home.At(filepath.Join(user, "agentgram"))
	for _, folder := range []string{
		filepath.Join(user, ".agentproto"),
		filepath.Join(dirs.State, "server/postgres/data"),
		filepath.Join(repo.Dir, "wire-data/postgres/data"),
	} {
		require.NoError(t, os.MkdirAll(folder, 0o700))
	}

	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a command asked for %s", r.URL)
	}))
	t.Cleanup(server.Close)
	membership, err := client.Open(dirs, server.URL)
	require.NoError(t, err)
	require.NoError(t, membership.Keep("ana", wire.NewToken(wire.Actor{Member: 1})))

	clearVariables(t)
	t.Setenv("HOME", user)
	t.Setenv("TMPDIR", user)
	t.Setenv(home.Variable, dirs.State)
	t.Setenv("AGENTGRAM_TELEGRAM_API", server.URL)
	t.Setenv("AGENTGRAM_SLACK_API", server.URL)
	t.Chdir(repo.Dir)
	return machine{t: t, roots: []string{user, repo.Dir}}
}

// clearVariables unsets all that a command might read in place of a flag.
func clearVariables(t *testing.T) {
	names := []string{"DATABASE_URL", "TELEGRAM_BOT_TOKEN", "XDG_CONFIG_HOME"}
	for _, node := range visibleCommands(newParser(t.Context()).Model.Node) {
		for _, flag := range node.Flags {
			names = append(names, flag.Envs...)
		}
	}

	for _, name := range names {
		t.Setenv(name, "") // so that it is put back
		require.NoError(t, os.Unsetenv(name))
	}
}

// files lists every file and folder with its time, so that even one that was made and removed again shows.
func (m machine) files() string {
	var list strings.Builder
	describe := func(path string, entry fs.DirEntry, err error) error {
		require.NoError(m.t, err)
		if entry.Name() == "objects" || entry.Name() == "hooks" {
			return fs.SkipDir // git's own, and most of the files
		}

		info, err := entry.Info()
		require.NoError(m.t, err)
		fmt.Fprintln(&list, path, info.Size(), info.ModTime().UnixNano())
		return nil
	}

	for _, root := range m.roots {
		require.NoError(m.t, filepath.WalkDir(root, describe))
	}
	return list.String()
}
