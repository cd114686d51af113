// Package gittest makes small repositories for tests.
package gittest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git"
)

// Repo is a repository on the branch main.
type Repo struct {
	Dir string // a real path
	t   testing.TB
}

// New makes a repository whose first commit holds these files, given as name, text, name, text…
func New(t testing.TB, files ...string) Repo {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := At(t, dir)
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit(files...)
	return r
}

// At is a repository that exists.
func At(t testing.TB, dir string) Repo { return Repo{Dir: dir, t: t} }

// Git runs a command that must succeed.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := git.Isolated(r.Dir).WithEnv(git.Member{Handle: "owner"}.Identity()...).Run(r.t.Context(), args...)
	require.NoError(r.t, err)
	return out
}

// Write writes a file and returns its path.
func (r Repo) Write(name, text string) string {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(r.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// Read returns a file's text.
func (r Repo) Read(name string) string {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.Dir, name))
	require.NoError(r.t, err)
	return string(text)
}

// Commit writes files as New does, commits everything, and returns the commit's id.
func (r Repo) Commit(files ...string) string {
	r.t.Helper()
	for i := 0; i < len(files); i += 2 {
		r.Write(files[i], files[i+1])
	}
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "-m", "Change")
	return r.Git("rev-parse", "HEAD")
}

// Clone makes a clone that has this repository as its origin.
func (r Repo) Clone(options ...string) Repo {
	r.t.Helper()
	dir, err := filepath.EvalSymlinks(r.t.TempDir())
	require.NoError(r.t, err)

	clone := At(r.t, dir)
	clone.Git(slices.Concat([]string{"clone", "--quiet"}, options, []string{"file://" + r.Dir, "."})...)
	return clone
}
