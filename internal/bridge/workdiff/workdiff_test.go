package workdiff_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git"
	"agentgram/internal/bridge/workdiff"
)

func TestChangesHaveNewFilesAndNoSecretsAndRunNothing(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	run := func(args ...string) {
		_, err := git.Isolated(dir).Run(t.Context(), args...)
		require.NoError(t, err)
	}

	_, err := workdiff.Read(t.Context(), dir)
	require.ErrorIs(t, err, workdiff.ErrNoRepository)

	run("init", "-q")
	write("cart.go", "one\ntwo\n")
	write(".gitignore", "ignored\n")
	write(".gitattributes", "* filter=a=b diff=a\n")
	run("add", ".")
	changes, err := workdiff.Read(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, 3, changes.Files, "before the first commit")

	run("commit", "-qm", "Begin")
	marker := filepath.Join(t.TempDir(), "ran")
	for _, setting := range []string{"filter.a=b.clean", "diff.a.textconv", "diff.external", "core.fsmonitor"} {
		run("config", setting, "touch "+marker+"; cat")
	}
	run("config", "filter.a=b.required", "true")
	write(".gitignore", "ignored\n")
	write("cart.go", "one\n2\n")
	write("new file.txt", "fresh\n")
	write("ignored", "unseen\n")
	write("token.txt", "ghp"+"_"+"R8tq2LmZx91KdVb7Yw3N"+"c5HsJ0aPfE6uGiT4"+"\n")

	changes, err = workdiff.Read(t.Context(), dir)
	require.NoError(t, err)
	assert.NoFileExists(t, marker)
	assert.Contains(t, changes.Diff, " one\n-two\n+2\n")
	assert.Contains(t, changes.Diff, "+fresh")
	assert.NotContains(t, changes.Diff, "ghp")
	assert.Equal(t, []string{"token.txt"}, changes.Withheld)
	assert.Equal(t, []int{3, 3, 1}, []int{changes.Files, changes.Added, changes.Removed})

	write("large.txt", strings.Repeat("a line\n", 1<<20))
	_, err = workdiff.Read(t.Context(), dir)
	assert.ErrorIs(t, err, workdiff.ErrTooLarge)
}
