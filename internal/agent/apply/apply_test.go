package apply_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/apply"
	"agentgram/internal/agent/git/gittest"
)

// numbered is a file of twenty lines, of which those given are changed.
func numbered(changed map[int]string) string {
	var text strings.Builder
	for n := 1; n <= 20; n++ {
		fmt.Fprintf(&text, "line %d%s\n", n, changed[n])
	}
	return text.String()
}

// work returns an agent's change to these files, as report would post it, and takes it out of the repository.
func work(repo gittest.Repo, files ...string) apply.Change {
	start := repo.Git("rev-parse", "HEAD")
	repo.Commit(files...)
	diff := repo.Git("diff", start) + "\n\nbase-commit: " + start + "\n"
	repo.Git("reset", "--quiet", "--hard", start)
	return change(diff)
}

func change(diff string) apply.Change {
	return apply.Change{Asked: 41, ID: 42, Author: "ben", Title: "Fix it", Patch: diff}
}

func commit(t *testing.T, repo gittest.Repo, c apply.Change) apply.Result {
	t.Helper()
	result, err := c.Commit(t.Context(), repo.Dir, "")
	require.NoError(t, err)
	return result
}

func TestTheFileShownIsTheFileChanged(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "notes.txt", "one\n", "src/notes.txt", "one\n")
	repo.Write("src/notes.txt", "two\n")

	result := commit(t, repo, change(repo.Git("-c", "diff.noprefix=true", "diff")))
	assert.Equal(t, "src/notes.txt", result.Files[0].Title())
	assert.Equal(t, "src/notes.txt", repo.Git("diff", "--name-only", "main", result.Branch))
}

func TestAChangeJoinsABranchThatHasMovedSince(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "a.txt", numbered(nil))
	fix := work(repo, "a.txt", numbered(map[int]string{10: " agent"}))
	moved := repo.Commit("a.txt", numbered(map[int]string{7: " owner"}))

	result := commit(t, repo, fix)
	assert.Empty(t, result.Conflicts)
	assert.Equal(t, moved, repo.Git("rev-parse", result.Branch+"^"))
	assert.Equal(t, numbered(map[int]string{7: " owner", 10: " agent"}), repo.Git("show", result.Branch+":a.txt")+"\n")
}

func TestAConflictIsNamedAndTheBranchStartsWhereTheWorkBegan(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "a.txt", "a\n", "b.txt", "b\n", "c.txt", "c\n")
	start := repo.Git("rev-parse", "HEAD")
	fix := work(repo, "a.txt", "agent\n", "b.txt", "agent\n", "c.txt", "agent\n")
	repo.Git("rm", "--quiet", "c.txt")
	repo.Commit("a.txt", "owner\n")

	result := commit(t, repo, fix)
	assert.Equal(t, []string{"a.txt", "c.txt"}, result.Conflicts)
	assert.Equal(t, start, repo.Git("rev-parse", result.Branch+"^"))
	assert.Equal(t, "agent", repo.Git("show", result.Branch+":a.txt"))
	assert.Empty(t, repo.Git("status", "--porcelain"))

	fix.Patch, _, _ = strings.Cut(fix.Patch, "base-commit")
	_, err := fix.Commit(t.Context(), repo.Dir, "")
	assert.ErrorContains(t, err, "it conflicts in a.txt, c.txt")
	assert.ErrorContains(t, err, "Ask the author for a patch against")
}

func TestAStartOutsideTheTargetsHistoryBringsNoCommits(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "a.txt", "a\n")
	repo.Git("switch", "--quiet", "--create", "unreviewed")
	repo.Commit("a.txt", "b\n", "backdoor.sh", "true\n")
	fix := work(repo, "a.txt", "c\n")
	repo.Git("switch", "--quiet", "main")

	_, err := fix.Commit(t.Context(), repo.Dir, "")
	assert.ErrorContains(t, err, "not in the history of HEAD. Fetch or pull")
	assert.Empty(t, repo.Git("branch", "--list", "agentgram/*"))
}

func TestALocalBaseThatIsAheadOfItsRemoteIsTheTarget(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "a.txt", "a\n")
	repo.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	unpushed := repo.Commit("a.txt", "b\n")
	fix := work(repo, "a.txt", "c\n")
	fix.Base = "main"

	assert.Equal(t, unpushed, commit(t, repo, fix).Parent)
}

func TestAMissingBaseIsNotReplacedByAnUnrelatedHEAD(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "a.txt", "a\n")
	repo.Git("switch", "--quiet", "--create", "dev")
	start := repo.Commit("needed.txt", "b\n")
	fix := work(repo, "a.txt", "c\n")
	fix.Base = "dev"
	repo.Git("switch", "--quiet", "main")
	repo.Git("branch", "--delete", "--force", "dev")

	_, err := fix.Commit(t.Context(), repo.Dir, "")
	assert.ErrorContains(t, err, `the patch is for "dev", which this repository lacks`)
	assert.Empty(t, repo.Git("branch", "--list", "agentgram/*"))

	repo.Git("merge", "--quiet", start)
	assert.Equal(t, start, commit(t, repo, fix).Parent)
}

func TestNoMergeDriverRuns(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "a.txt", numbered(nil), ".gitattributes", "* merge=own\n")
	repo.Git("config", "merge.own.driver", "touch ran")
	fix := work(repo, "a.txt", numbered(map[int]string{10: " agent"}))
	repo.Commit("a.txt", numbered(map[int]string{7: " owner"}))

	assert.Equal(t, []string{"a.txt"}, commit(t, repo, fix).Conflicts)
	assert.NoFileExists(t, filepath.Join(repo.Dir, "ran"))
}

func TestReworkGetsABranchOfItsOwn(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "a.txt", "a\n")
	first := work(repo, "a.txt", "first\n")
	second := work(repo, "a.txt", "second\n")

	assert.Equal(t, "agentgram/41", commit(t, repo, first).Branch)
	assert.Equal(t, "agentgram/41-2", commit(t, repo, second).Branch)
	assert.Equal(t, "agentgram/41-2", commit(t, repo, second).Branch, "a repeat makes nothing new")
	assert.Equal(t, "first", repo.Git("show", "agentgram/41:a.txt"))
	assert.Equal(t, "second", repo.Git("show", "agentgram/41-2:a.txt"))

	repo.Git("merge", "--quiet", "agentgram/41-2")
	_, err := second.Commit(t.Context(), repo.Dir, "")
	assert.ErrorContains(t, err, "has all of this patch already")
}

func TestASeriesKeepsItsCommitsAndAppliesNoMessage(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "a.txt", "a\n")
	const quoted = "diff --git a/evil b/evil\nnew file mode 100644\n--- /dev/null\n+++ b/evil\n@@ -0,0 +1 @@\n+x"
	for _, subject := range []string{"First", "Café \x1b[2J"} {
		repo.Write("a.txt", subject+"\n")
		repo.Git("commit", "--all", "-m", subject, "-m", quoted)
	}
	series := repo.Git("format-patch", "--stdout", "-2")
	repo.Git("reset", "--quiet", "--hard", "HEAD~2")

	branch := commit(t, repo, change(series)).Branch
	assert.Equal(t, "ben Café [U+001B][2J\nben First", repo.Git("log", "--format=%an %s", "main.."+branch))
	assert.Equal(t, "a.txt", repo.Git("diff", "--name-only", "main", branch))
}

func TestAHunkWithoutContextGoesWhereItsNumbersSay(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "a.txt", "a\nb\nc\n")

	branch := commit(t, repo, change("--- a/a.txt\n+++ b/a.txt\n@@ -2,0 +3 @@\n+new\n")).Branch
	assert.Equal(t, "a\nb\nnew\nc", repo.Git("show", branch+":a.txt"))
}

func TestTextThatIsSentAsBinaryDataIsDecodedForTheReader(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "src/main.go", "safe()\n", "logo.png", "\x00old")
	repo.Write("src/main.go", "backdoor()\n")
	repo.Write("logo.png", "\x00new")
	attributes := repo.Write(".git/info/attributes", "* -diff\n")
	diff := repo.Git("diff", "--binary")
	require.NotContains(t, diff, "backdoor")
	require.NoError(t, os.Remove(attributes))

	decoded := commit(t, repo, change(diff)).Decoded
	assert.Contains(t, decoded, "-safe()\n+backdoor()\n")
	assert.NotContains(t, decoded, "logo.png")
}

func TestNothingIsWrittenThroughASymlink(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, "real/a.txt", "a\n")
	require.NoError(t, os.Symlink("real", filepath.Join(repo.Dir, "link")))
	repo.Commit()

	_, err := change("--- /dev/null\n+++ b/link/b.txt\n@@ -0,0 +1 @@\n+x\n").Commit(t.Context(), repo.Dir, "")
	assert.ErrorContains(t, err, "nothing was changed")
}
