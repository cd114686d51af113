package hold_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/hold"
)

func TestASecondClaimOnTheSameBaseGetsItsWorktreeBackWithFreshRefs(t *testing.T) {
	m := newMachine(t, "a.txt", "one\n")
	m.offer("echo FAKE > .pkgrc")
	w := m.claim(m.post(args{"base": m.origin.Git("rev-parse", "HEAD")}))
	w.sh("echo two > a.txt; git commit -qam Half; git init -q inner")
	w.release()
	assert.NoDirExists(t, w.task.Dir()+"/inner/.git", "the owner's git must not obey a nested repository")

	newer := m.origin.Commit("b.txt", "theirs\n")
	w = m.claim(w.id)
	assert.Equal(t, "Half", w.Git("log", "-1", "--format=%s"))
	assert.Equal(t, newer, w.Git("rev-parse", "origin/main"))

	w.sh("rm -r inner/.git")
	report, _ := w.report()
	assert.Equal(t, []string{"a.txt"}, report.Files)
}

func TestASecondClaimAfterTheBaseMovedHasTheEarlierWorkOnTheNewBase(t *testing.T) {
	m := newMachine(t, "a.txt", "1\n2\n3\n4\n5\n", "deps.lock", "v1\n", "pkg/AGENTS.md", "Be exact.\n")
	m.offer("cp deps.lock installed")
	w := m.claim(m.post(args{"base": "main"}))
	w.sh("echo 6 >> a.txt; git commit -qm Half a.txt; echo new > new.txt; echo More. >> pkg/AGENTS.md.withheld")
	w.release()

	newer := m.origin.Commit("a.txt", "one\n2\n3\n4\n5\n", "deps.lock", "v2\n")
	w = m.claim(w.id)
	assert.Equal(t, newer, w.task.Commit)
	assert.Equal(t, "one\n2\n3\n4\n5\n6\n", w.Read("a.txt"))
	assert.Equal(t, "v2\n", w.Read("installed"))

	report, _ := w.report()
	assert.Equal(t, []string{"a.txt", "new.txt", "pkg/AGENTS.md"}, report.Files)
}

func TestEarlierWorkThatConflictsMustBeResolvedBeforeAReport(t *testing.T) {
	m := newMachine(t, "a.txt", "one\n")
	w := m.claim(m.post())
	w.Write("a.txt", "mine\n")
	w.release()

	m.origin.Commit("a.txt", "theirs\n")
	w = m.claim(w.id)
	assert.Regexp(t, "conflicts.*a.txt", w.task.Note)
	assert.Regexp(t, "(?s)theirs.*=======.*mine", w.Read("a.txt"))
	_, err := w.tryReport("")
	assert.ErrorContains(t, err, `"a.txt" has a conflict`)

	w.sh("echo both > a.txt; git add a.txt")
	_, patch := w.report()
	assert.Contains(t, patch, "-theirs\n+both\n")
}

func TestReportedWorkIsPrunedAndComesBackForRework(t *testing.T) {
	m := newMachine(t, "a.txt", "one\n")
	m.offer("head -c 1000000 /dev/zero > dependency")
	m.claim(m.post()).release()
	w := m.claim(m.post())
	w.sh("echo two > a.txt; git commit -qm Two a.txt")
	w.report()

	count, bytes := m.kept()
	assert.Zero(t, count)
	assert.Less(t, bytes, int64(10_000))

	m.ben.Call("release", args{"id": w.id.String(), "attempt": 1})
	assert.Equal(t, "two\n", m.claim(w.id).Read("a.txt"))
}

func TestWorkThatTheWireLacksIsKept(t *testing.T) {
	m := newMachine(t, "a.txt", "one\n", ".gitignore", "*.log\ntarget\n")
	begin := func(script string) work {
		w := m.claim(m.post())
		w.sh(script)
		return w
	}

	released := begin("echo two > a.txt")
	released.release()
	assert.FileExists(t, released.task.Dir()+"/a.txt")

	unsent := begin("echo two > a.txt")
	_, err := unsent.tryReport(hold.NoPatch)
	require.NoError(t, err)
	assert.FileExists(t, unsent.task.Dir()+"/a.txt")

	stashed := begin("echo two > a.txt; git stash; echo three > a.txt")
	report, _ := stashed.report()
	assert.Contains(t, report.Note, "Stashes")
	assert.FileExists(t, stashed.task.Dir()+"/.git/refs/stash")

	ignored := begin("echo two > a.txt; echo x > notes.log; mkdir target; touch target/CACHEDIR.TAG")
	report, _ = ignored.report()
	assert.Contains(t, report.Note, "left out: notes.log.")
	assert.NoDirExists(t, ignored.task.Dir())
	assert.FileExists(t, ignored.task.Folder()+"/ignored/notes.log")

	count, _ := m.kept()
	assert.Equal(t, 4, count)
}

func TestAWorktreeWithNoRecordOfItsStartCanBeReported(t *testing.T) {
	m := newMachine(t, "a.txt", "one\n", "CLAUDE.md", "Be brief.\n")
	w := m.claim(m.post())
	require.NoError(t, os.Remove(filepath.Join(w.task.Folder(), "start")))
	w.Write("a.txt", "two\n")

	report, _ := w.report()
	assert.Equal(t, []string{"a.txt"}, report.Files)
}
