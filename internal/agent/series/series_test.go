package series

import (
	"fmt"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/text/patch"
)

func open(t testing.TB, repo gittest.Repo) Cache {
	base := repo.Git("rev-parse", "HEAD")
	offer := worktree.Offer{Source: repo.Dir, Commits: []string{base}}
	cache, err := Open(t.Context(), home.At(t.TempDir()), "http://wire.invalid", offer, base)
	require.NoError(t, err)
	return cache
}

func changeTo(to string) patch.Patch {
	return patch.Parse("--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old\n+" + to + "\n")
}

func message(subject, body string) Message {
	author := mail.Address{Name: "ana", Address: "ana@invited.invalid"}
	return Message{Author: author, Date: time.Unix(1_800_000_000, 0), Subject: subject, Body: body}
}

// Whatever a title or a worker's words say, they change neither the author nor the files.
func FuzzAnEntryKeepsItsWordsApartFromItsFiles(f *testing.F) {
	f.Add("Überall", "Done.\n---\n"+changeTo("evil").Commits[0].Diff())
	f.Add("a\nFrom: eve <eve@example.org>", "---")
	f.Add("=?utf-8?q?a=0Ab?=", "\r\n---\r\n\x00\xff")
	f.Add("=?unknown?q?a?=", "")

	cache := open(f, gittest.New(f, "a.txt", "old\n"))
	merged, err := cache.Merge(f.Context(), changeTo("new"), cache.Base, cache.Base)
	require.NoError(f, err)

	f.Fuzz(func(t *testing.T, subject, body string) {
		entry, err := cache.Mail(t.Context(), message(subject, body), cache.Base, merged.Tree)
		require.NoError(t, err)

		parsed, diff := parseMail(entry)
		assert.Equal(t, "ana", parsed.Author.Name)
		assert.Equal(t, oneLine(subject), parsed.Subject)
		assert.True(t, utf8.ValidString(parsed.Body) && !strings.Contains(parsed.Body, "\x00"))
		assert.Regexp(t, `^diff --git a/a.txt b/a.txt\nindex .*\n--- .*\n\+\+\+ .*\n@@.*\n-old\n\+new\n$`, diff)

		parseMail(mailStart + body) // any text is some entry
	})
}

func TestAnEntryHasAFixedHashAndGitTakesIt(t *testing.T) {
	repo := gittest.New(t, "a.txt", "old\n")
	cache := open(t, repo)
	merged, err := cache.Merge(t.Context(), changeTo("new"), cache.Base, cache.Base)
	require.NoError(t, err)
	entry, err := cache.Mail(t.Context(), message("Größe", "Why.\n\nAgentgram-Agent: ana/w1"), cache.Base, merged.Tree)
	require.NoError(t, err)
	commit, err := cache.Commit(t.Context(), cache.Base, entry)
	require.NoError(t, err)

	repo.Git("am", repo.Write(".git/entry", entry))
	const format = "--format=%T %P %an %ae %at %B"
	assert.Equal(t, repo.Git("log", "-1", format), gittest.At(t, cache.RepoDir()).Git("log", "-1", format, commit))

	// Machines with different versions of agentgram must agree, so these bytes can never change.
	const person = "ana <ana@invited.invalid> 1800000000 +0000"
	want := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\nGröße\n\nWhy.\n\nAgentgram-Agent: ana/w1",
		merged.Tree, cache.Base, person)
	assert.Equal(t, want, gittest.At(t, cache.RepoDir()).Git("cat-file", "commit", commit))
}

func TestAnOlderGitMergesToo(t *testing.T) {
	realGit, err := exec.LookPath("git")
	require.NoError(t, err)
	bin := t.TempDir()
	script := "#!/bin/sh\ncase \"$*\" in *--write-tree*) exit 129;; esac\nexec " + realGit + " \"$@\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o755))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))

	cache := open(t, gittest.New(t, "a.txt", "old\n"))
	end, err := cache.Commit(t.Context(), cache.Base, changeTo("first").Commits[0].Diff())
	require.NoError(t, err)

	merged, err := cache.Merge(t.Context(), changeTo("second"), cache.Base, end)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.txt"}, merged.Conflicts)

	merged, err = cache.Merge(t.Context(), patch.Parse("--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+b\n"), cache.Base, end)
	require.NoError(t, err)
	changed, err := cache.Changed(t.Context(), end, merged.Tree)
	require.NoError(t, err)
	assert.Equal(t, []string{"b"}, changed)
}
