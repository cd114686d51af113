package worktree_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/worktree"
)

func offer(t *testing.T, source string) *worktree.Offer {
	o, err := worktree.NewOffer(t.Context(), source)
	require.NoError(t, err)
	return &o
}

func create(t *testing.T, o *worktree.Offer, base string) gittest.Repo {
	clone := checkOut(t, o, base)
	require.NoError(t, clone.Unprepared)
	return gittest.At(t, clone.Dir)
}

func checkOut(t *testing.T, o *worktree.Offer, base string) *worktree.Clone {
	clone, err := worktree.Fetch(t.Context(), filepath.Join(t.TempDir(), "1"), o, base)
	require.NoError(t, err)
	require.NoError(t, clone.CheckOut(t.Context()))
	return clone
}

// In the sandbox they are mounts, so a git that tried would fail.
func TestGitCleanLeavesTheFrozenFoldersAlone(t *testing.T) {
	assert.Empty(t, create(t, nil, "").Git("clean", "-fd"))
}

func TestOnlyWhatIsOnOriginReachesAWorktree(t *testing.T) {
	origin := gittest.New(t, "a.txt", "first")
	first := origin.Git("rev-parse", "HEAD")
	origin.Git("tag", "v1")
	origin.Commit("a.txt", "second")
	origin.Git("branch", "stable", first)
	owner := gittest.At(t, t.TempDir())
	owner.Git("clone", "--quiet", origin.Dir, ".")
	unpushed := owner.Commit("secret.txt", "unpushed")
	owner.Git("tag", "private")
	owner.Write(".env", "uncommitted")
	o := offer(t, owner.Dir)

	clone := create(t, o, "")
	assert.Equal(t, "second", clone.Read("a.txt"))
	assert.NoFileExists(t, clone.Dir+"/.env")
	assert.NotContains(t, clone.Git("cat-file", "--batch-all-objects", "--batch"), "unpushed")
	assert.Empty(t, clone.Git("status", "--porcelain"))
	require.NoError(t, filepath.WalkDir(clone.Dir, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); entry.Type().IsRegular() {
			assert.EqualValues(t, 1, info.Sys().(*syscall.Stat_t).Nlink, path)
			text, _ := os.ReadFile(path)
			assert.NotContains(t, string(text), o.Source, "a source can hold a password")
		}
		return err
	}))

	for _, base := range []string{first, first[:10], "stable", "v1"} {
		assert.Equal(t, "first", create(t, o, base).Read("a.txt"), base)
	}
	for _, base := range []string{unpushed, "private", "--upload-pack=touch x", "^main", "nonsense"} {
		dir := filepath.Join(t.TempDir(), "1")
		_, err := worktree.Fetch(t.Context(), dir, o, base)
		assert.ErrorIs(t, err, worktree.ErrBase, base)
		assert.NoDirExists(t, dir)
	}
}

func TestWithoutOriginOnlyTheOfferedBranchIsSeen(t *testing.T) {
	owner := gittest.New(t, "a.txt", "public")
	o := offer(t, owner.Dir)
	owner.Git("switch", "--quiet", "-c", "draft")
	owner.Commit("a.txt", "private")
	clone := create(t, o, "")
	assert.Equal(t, "public", clone.Read("a.txt"))
	assert.NotContains(t, clone.Git("cat-file", "--batch-all-objects", "--batch"), "private")
}

func TestAURLIsClonedAtItsDefaultBranch(t *testing.T) {
	origin := gittest.New(t, "a.txt", "old")
	origin.Git("switch", "--quiet", "-c", "trunk")
	origin.Commit("a.txt", "new")
	assert.Equal(t, "new", create(t, offer(t, "file://"+origin.Dir), "").Read("a.txt"))
}

func TestClientFilesAreLeftOutWithoutShowingAsDeleted(t *testing.T) {
	owner := gittest.New(t, "CLAUDE.md", "x", ".mcp.json", "{}", ".claude/settings.json", "{}",
		"sub/AGENTS.md", "x", "sub/.mcp.json", "kept")
	clone := create(t, offer(t, owner.Dir), "")
	for _, name := range []string{"CLAUDE.md", ".mcp.json", ".claude/settings.json", "sub/AGENTS.md"} {
		assert.NoFileExists(t, filepath.Join(clone.Dir, name))
	}
	assert.Equal(t, "kept", clone.Read("sub/.mcp.json"))
	clone.Git("add", "--all", "--sparse")
	assert.Empty(t, clone.Git("status", "--porcelain"))
}

func TestPrepareLeavesNoSharedFileAndNoHooksPath(t *testing.T) {
	owner := gittest.New(t, "a.txt", "x")
	store := owner.Write("store", "shared")
	o := offer(t, owner.Dir)
	o.Prepare = "ln " + store + " dependency && git config core.hooksPath .husky"
	clone := create(t, o, "")
	assert.Equal(t, "shared", clone.Read("dependency"))
	clone.Write("dependency", "changed")
	assert.Equal(t, "shared", owner.Read("store"))
	assert.NotContains(t, clone.Read(".git/config"), "husky")

	o.Prepare = "echo no registry; exit 3"
	assert.ErrorContains(t, checkOut(t, o, "").Unprepared, "no registry")
}

func TestWhichOfferCoversATask(t *testing.T) {
	project, elsewhere := gittest.New(t), gittest.New(t)
	project.Git("remote", "add", "origin", "git@github.com:Ana/Parser.git")
	var offers worktree.Offers
	offers.Add(*offer(t, project.Dir))

	for _, repo := range []string{
		"", "ana/parser", "https://github.com/ana/parser", "github.com/ANA/parser.git/",
		" ssh://git@github.com:22/ana/parser ",
	} {
		assert.NotNil(t, offers.For(t.Context(), project.Dir, repo, "ben"), repo)
	}
	for _, repo := range []string{
		"ana/parser2", "parser", "gitlab.com/ana/parser", "https://github.com@other.example/ana/parser",
		".", elsewhere.Dir,
	} {
		assert.Nil(t, offers.For(t.Context(), project.Dir, repo, "ben"), repo)
	}
	assert.Nil(t, offers.For(t.Context(), elsewhere.Dir, "", "ben"))

	narrower := offer(t, project.Dir)
	narrower.Authors = []string{"@Cleo"}
	offers.Add(*narrower)
	assert.Nil(t, offers.For(t.Context(), project.Dir, "", "ben"))
	assert.NotNil(t, offers.For(t.Context(), project.Dir, "", "cleo"))
	assert.True(t, offers.Remove("ana/parser"))
	assert.Empty(t, offers.List)
}

func TestThePrepareCommandDoesNotGetTheMemberToken(t *testing.T) {
	t.Setenv("AGENTGRAM_TOKEN", "of the member")
	o := offer(t, gittest.New(t).Dir)
	o.Prepare = `echo "[$AGENTGRAM_TOKEN]" > seen.txt`
	assert.Equal(t, "[]\n", create(t, o, "").Read("seen.txt"))
}
