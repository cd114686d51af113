package buildcache

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/worktree"
)

// machine has an offer, and notes the go commands that filling its cache asks for. e2e/guard runs them.
type machine struct {
	t      *testing.T
	repo   gittest.Repo
	dirs   home.Dirs
	source Source
	cache  Cache
	asked  []string
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	m := &machine{t: t, repo: gittest.New(t, "go.mod", "module calc\n"), dirs: home.At(t.TempDir())}
	offer, err := worktree.NewOffer(t.Context(), m.repo.Dir)
	require.NoError(t, err)

	m.source = Source{Wire: "wire", Offer: offer, Commit: m.repo.Git("rev-parse", "HEAD")}
	m.cache, err = Open(m.dirs, Name("wire", offer))
	require.NoError(t, err)
	return m
}

func (m *machine) note(_ context.Context, _ Site, process sandbox.Process) error {
	m.asked = append(m.asked, process.Args[4])
	return nil
}

func (m *machine) fill() { assert.NoError(m.t, Fill(m.t.Context(), m.dirs, m.source, m.note)) }

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestEachBuildRunsOnceHoweverFillingIsStoppedOrRepeated(t *testing.T) {
	m := newMachine(t)
	ctx, stop := context.WithCancel(t.Context())
	err := Fill(ctx, m.dirs, m.source, func(ctx context.Context, site Site, process sandbox.Process) error {
		if len(m.asked) == 1 {
			stop()
			return ctx.Err()
		}
		return m.note(ctx, site, process)
	})
	require.ErrorIs(t, err, context.Canceled)

	var claims sync.WaitGroup
	claims.Go(m.fill)
	claims.Go(m.fill)
	claims.Wait()
	assert.Equal(t, []string{"build", "test", "vet"}, m.asked)
}

func TestACacheThatIsDeletedWhileItIsFilledIsFilledAgain(t *testing.T) {
	m := newMachine(t)
	builds := filepath.Dir(m.cache.dir)
	err := Fill(t.Context(), m.dirs, m.source, func(context.Context, Site, sandbox.Process) error {
		return os.RemoveAll(builds)
	})
	assert.ErrorContains(t, err, "deleted")
	assert.NoDirExists(t, builds)

	m.fill()
	assert.Equal(t, []string{"build", "test", "vet"}, m.asked)
}

func TestOnlyPublishedCodeIsBuiltAndNothingIsPrepared(t *testing.T) {
	m := newMachine(t)
	prepared := filepath.Join(t.TempDir(), "prepared")
	m.source.Offer.Prepare = "touch " + prepared
	m.fill()
	assert.NoFileExists(t, prepared)

	m.repo.Git("checkout", "-qb", "private")
	m.source.Commit = m.repo.Commit("private.go", "package calc\n")
	assert.ErrorIs(t, Fill(t.Context(), m.dirs, m.source, m.note), worktree.ErrBase)

	narrower := m.source.Offer
	narrower.Branch = "other"
	assert.NotEqual(t, Name("wire", m.source.Offer), Name("wire", narrower))
	assert.NotEqual(t, Name("wire", m.source.Offer), Name("another", m.source.Offer))
}

func TestCachesThatAreUnusedOrTooLargeAreRemoved(t *testing.T) {
	m := newMachine(t)
	unused := filepath.Join(filepath.Dir(m.cache.dir), "unused")
	recent := filepath.Join(filepath.Dir(m.cache.dir), "recent")
	write(t, unused+"/file", "")
	write(t, recent+"/file", "")
	require.NoError(t, os.Chtimes(unused, time.Time{}, time.Now().Add(-unusedFor-time.Hour)))

	large := filepath.Join(m.cache.Compiled(), "large")
	write(t, large, "")
	require.NoError(t, os.Truncate(large, maxBytes+1)) // It has no blocks.

	m.fill()
	assert.NoDirExists(t, unused)
	assert.DirExists(t, recent)
	assert.NoFileExists(t, large)
	assert.True(t, m.cache.progress().Finished)
}

func TestSharingTakesOnlyWholeOutputsAndFollowsNoSymlinkOutOfTheHome(t *testing.T) {
	m := newMachine(t)
	whole := strings.Repeat("a", 64)
	partial := strings.Repeat("b", 64)
	write(t, m.cache.Compiled()+"/00/00-a", "v1 00 "+whole+" 5 1\n")
	write(t, m.cache.Compiled()+"/aa/"+whole+"-d", "whole")
	write(t, m.cache.Compiled()+"/bb/"+partial+"-d", "pa")
	require.NoError(t, m.cache.record(progress{}))

	plain := t.TempDir()
	require.NoError(t, m.cache.Share(plain, t.TempDir()))
	outputs, err := filepath.Glob(plain + "/.cache/go-build/*/*-d")
	require.NoError(t, err)
	assert.Equal(t, []string{plain + "/.cache/go-build/aa/" + whole + "-d"}, outputs)

	linked := t.TempDir()
	outside := t.TempDir()
	require.NoError(t, os.Symlink(outside, linked+"/.cache"))
	assert.Error(t, m.cache.Share(linked, t.TempDir()))
	assert.NoDirExists(t, outside+"/go-build")
}

func TestARepositorysRecipesAddBuilds(t *testing.T) {
	for recipes, want := range map[string][]string{
		"all:\n\tgo build":         nil,
		"env:\n  CGO_ENABLED: '0'": {"CGO_ENABLED=0"},
		"test:\n\tgo test -race":   {"CGO_ENABLED=1"},
		"export CGO_ENABLED := 0\nexport GOFLAGS += -trimpath\ntest:\n\tgo test -race": {
			"CGO_ENABLED=0", "GOFLAGS=-trimpath", "CGO_ENABLED=1", "GOFLAGS=-trimpath",
		},
	} {
		var settings []string
		for _, kind := range kindsOf(recipes) {
			settings = append(settings, kind.env...)
		}
		assert.Equal(t, want, settings, recipes)
	}
}
