package hold_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// newProject has one of each thing that a patch could get wrong.
func newProject(t *testing.T) *machine {
	m := newMachine(t,
		"a.txt", "one\n",
		"deps.lock", "v1\n",
		"latin.txt", "caf\xe9\n",
		"AGENTS.md", "Be brief.\n",
		"pkg/AGENTS.md", "Be exact.\n",
		"pkg/code.go", "package pkg\n",
		"run.bat", "echo $Id$\n",
		".gitattributes", "*.bat text eol=crlf ident\n*.txt -diff\n",
		".gitignore", "*.log\n",
	)
	m.origin.Write("tracked.log", "tracked\n")
	m.origin.Write("tracked.private", "tracked too\n")
	m.origin.Git("add", "--force", "tracked.log", "tracked.private")
	m.origin.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",module")
	m.origin.Git("commit", "--quiet", "-m", "Add more")

	m.offer(`echo v2 > deps.lock; echo token=FAKE-1 > .pkgrc; echo FAKE-2 > install.log; echo FAKE-3 > pkg/made.go
		git init --quiet vendored; echo FAKE-4 > vendored/file`)
	return m
}

func TestAPatchHoldsTheAgentsWorkAndNothingElse(t *testing.T) {
	m := newProject(t)
	for _, c := range []struct{ name, script, files string }{
		{"nothing", "true", ""},
		{"what prepare wrote, committed", "echo two > a.txt; git add -A -- . ':!vendored'; git commit -qm all",
			"a.txt"},
		{"what prepare wrote, undone", "git checkout -q deps.lock; rm -rf .pkgrc vendored", ""},
		{"what prepare wrote, no longer ignored", "rm .gitignore", ".gitignore"},
		{"the owner's ignore file", "echo x > a.private; echo x > b.private; git add b.private", ""},
		{"a moved file that the owner ignores", "git mv tracked.private moved.private",
			"moved.private tracked.private"},
		{"ignored files", "echo x > a.log; echo x > b.log; git add -f b.log; echo x > tracked.log",
			"b.log tracked.log"},
		{"a file that is no longer tracked", "git rm -q --cached tracked.log", "tracked.log"},
		{"assume-unchanged", "git update-index --assume-unchanged a.txt; echo two > a.txt", "a.txt"},
		{"skip-worktree", "git update-index --skip-worktree a.txt; rm a.txt", "a.txt"},
		{"a replaced base", `echo two > a.txt; git commit -qm two a.txt; git replace origin/main HEAD`, "a.txt"},
		{"a withheld file, rewritten", "git show HEAD:AGENTS.md > AGENTS.md; echo More. >> AGENTS.md", "AGENTS.md"},
		{"a new withheld file", "echo New. > CLAUDE.md", "CLAUDE.md"},
		{"a renamed withheld file", "echo More. >> pkg/AGENTS.md.withheld", "pkg/AGENTS.md"},
		{"a reset to the base", "git reset -q --hard origin/main", ""},
		{"a moved folder", "rm pkg/made.go; git mv pkg lib", "lib/AGENTS.md lib/code.go pkg/AGENTS.md pkg/code.go"},
		{"a folder that became a symlink", "mkdir c; cp pkg/code.go c; rm -r pkg; ln -s c pkg",
			"c/code.go pkg pkg/AGENTS.md pkg/code.go"},
		{"a removed submodule", "git rm -q module", "module"},
	} {
		w := m.claim(m.post())
		w.sh(c.script)
		report, patch := w.report()

		assert.Equal(t, c.files, strings.Join(report.Files, " "), c.name)
		assert.NotContains(t, patch, "FAKE", c.name)
		if patch != "" {
			changed := m.project.Git("diff-tree", "-r", "--name-only", w.task.Commit, w.applied(patch))
			assert.ElementsMatch(t, report.Files, strings.Fields(changed), c.name)
		}
	}
}

func TestAReportIsRefusedAndNamesWhatAPatchCannotCarry(t *testing.T) {
	m := newProject(t)
	for script, named := range map[string]string{
		"echo mine >> deps.lock":                         `"deps.lock" was also changed by the owner's prepare`,
		"git mv pkg lib":                                 `"lib/made.go" was written by the owner's prepare`,
		"echo x > module/file":                           `"module/file" is inside a submodule`,
		"git init -q inner; echo x > inner/file":         `"inner" is a repository of its own`,
		"git rm -q --sparse AGENTS.md":                   `"AGENTS.md" is withheld`,
		"rm .git/index":                                  `"AGENTS.md" is withheld`,
		"echo damaged > .git/index":                      "cannot read its index",
		"echo x > pkg/AGENTS.md":                         `"pkg/AGENTS.md" exists under this name and as .withheld`,
		"mkfifo pipe":                                    `"pipe" is not a file`,
		"mkdir .GIT; echo x > .GIT/file":                 `".GIT/file" is a path that git does not store`,
		`ln -s "$(printf 'caf\351')" link`:               `"link" is not UTF-8`,
		"truncate -s 65M huge":                           `"huge" makes the work too large`,
		"head -c 200000 /dev/urandom > build.bin":        "largest part is build.bin.",
		"git checkout -q deps.lock; rm a.txt; git stash": "there is a stash",
	} {
		w := m.claim(m.post())
		w.sh(script)

		_, err := w.tryReport("")
		require.True(t, protocol.Refused(err, wire.Invalid), "%s: %v", script, err)
		assert.ErrorContains(t, err, named, script)
		assert.Equal(t, "claimed", m.ben.Task(w.id.String()).State, script)
	}
}

func TestAnEditToAnIgnoredFileThatPrepareWroteIsNamedAndKept(t *testing.T) {
	m := newProject(t)
	w := m.claim(m.post())
	w.sh("echo mine >> install.log; echo two > a.txt")

	report, patch := w.report()
	assert.NotContains(t, patch, "FAKE")
	assert.Contains(t, report.Note, "Ignore rules left out: install.log.")
	kept, _ := m.kept()
	assert.Equal(t, 1, kept)
}

func TestAnAgentsOwnPatchDoesNotGetPastARefusal(t *testing.T) {
	m := newProject(t)
	w := m.claim(m.post())
	w.sh("echo mine >> deps.lock")

	_, err := w.tryReport(w.Git("diff") + "\n")
	assert.ErrorContains(t, err, "deps.lock")
}

func TestAPatchKeepsEveryByteAndOnlyWhatIsNotUTF8IsBinary(t *testing.T) {
	m := newProject(t)
	w := m.claim(m.post())
	assert.Equal(t, "echo $Id$\n", w.Read("run.bat"), "attributes convert nothing")
	written := map[string]string{"a.txt": "one\ntwo\n", "latin.txt": "th\xe9\n", "run.bat": "echo $Id: 1 $\r\n"}
	for name, text := range written {
		w.Write(name, text)
	}

	_, patch := w.report()
	assert.Equal(t, 1, strings.Count(patch, "GIT binary patch"))
	assert.Contains(t, patch, "\n+two\n")
	assert.Regexp(t, `\nindex [0-9a-f]{40}\.\.[0-9a-f]{40}`, patch)
	assert.True(t, strings.HasSuffix(patch, "\nbase-commit: "+m.origin.Git("rev-parse", "HEAD")+"\n"), patch)

	tree := w.applied(patch)
	for name, text := range written {
		assert.Equal(t, strings.TrimSuffix(text, "\n"), m.project.Git("cat-file", "blob", tree+":"+name))
	}
}

func TestTheIgnoreFileOfTheOwnersProjectCountsToo(t *testing.T) {
	m := newMachine(t)
	m.project.Git("config", "core.excludesFile", m.project.Write(".git/work-ignore", "*.work\n"))
	w := m.claim(m.post())
	w.sh("touch a.txt a.work a.private")

	report, _ := w.report()
	assert.Equal(t, []string{"a.txt"}, report.Files)
}

func TestASymlinkBringsInNothingFromOutside(t *testing.T) {
	m := newMachine(t, "docs/notes.txt", "public\n")
	m.project.Write("docs/notes.txt", "uncommitted\n")
	w := m.claim(m.post())
	w.sh("rm -r docs; ln -s " + m.project.Dir + "/docs docs")

	_, patch := w.report()
	assert.NotContains(t, patch, "uncommitted")
}
