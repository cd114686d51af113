//go:build e2e

package hold_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/agent/apply"
	"agentgram/internal/agent/git"
)

// quote makes any bytes but NUL one word for the shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// drawStep returns one shell command of an agent's work. It may fail, as when its file has gone.
func drawStep(t *rapid.T) string {
	paths := rapid.SampledFrom([]string{
		"a.txt", "latin.txt", "run.bat", "tool.sh", "pkg/code.go", "pkg", "lib", "new.txt",
		"deep/er/file", "a.txt/inside", "build.log", "out/file",
		"with space", `quo"te`, "naïve", "tab\there", "line\nbreak", ":colon", "-dash", "star*",
	})
	lines := rapid.SampledFrom([]string{
		"", "one", `one\n`, `two\r\n`, `caf\351\n`, `\000\001\002`,
		`diff --git a/x b/x\n`, `base-commit: 1\n`, `-- \n`, ` \n`,
	})
	name := paths.Draw(t, "path")
	path := quote("./" + name)
	other := quote("./" + paths.Draw(t, "other"))
	text := "printf -- " + quote(strings.Join(rapid.SliceOfN(lines, 0, 4).Draw(t, "text"), ""))
	remove := fmt.Sprintf("rm -rf %s; mkdir -p %s && ", path, quote("./"+filepath.Dir(name)))

	return rapid.SampledFrom([]string{
		remove + text + " > " + path,
		remove + "ln -s " + other + " " + path,
		"test -L " + path + " || " + text + " >> " + path,
		"test -L " + path + " || chmod +x " + path,
		"test -d " + path + " || chmod -x " + path,
		"rm -rf " + path,
		"mv " + path + " " + other,
		"git mv " + path + " " + other,
		"git add --all",
		"git add --all && git commit --quiet -m Step",
		"git add --force build.log",
		"git update-index --assume-unchanged " + path,
		"echo mine > notes.private",
		"echo '*.txt' >> .gitignore",
	}).Draw(t, "step")
}

// The judge is git itself, doing the same steps in a plain clone.
func TestReportThenApplyGivesTheAgentsTree(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "20"))
	m := newMachine(t,
		"a.txt", strings.Repeat("line\n", 20),
		"latin.txt", "caf\xe9\n",
		"run.bat", "echo\r\n",
		"tool.sh", "true\n",
		"AGENTS.md", "Be brief.\n",
		"pkg/AGENTS.md", "Be exact.\n",
		"pkg/code.go", "package pkg\n",
		".gitignore", "*.log\nout/\n",
	)
	m.offer("echo FAKE > .pkgrc")

	rapid.Check(t, func(rt *rapid.T) {
		script := strings.Join(rapid.SliceOfN(rapid.Custom(drawStep), 6, 20).Draw(rt, "work"), "\n")
		uncarried := rapid.SampledFrom([]string{"", "", "", "", "git init --quiet odd", "mkfifo odd"}).Draw(rt, "last")
		w := m.claim(m.post())
		runSteps(w.Dir, script+"\n"+uncarried)

		report, err := w.tryReport("")
		if uncarried != "" {
			require.ErrorContains(rt, err, `"odd"`)
			w.release()
			return
		}
		require.NoError(rt, err)

		got := w.task.Commit
		if report.PatchBytes > 0 {
			got = "result-" + w.id.String()
			change, err := apply.Fetch(t.Context(), m.membership, w.id.String())
			require.NoError(rt, err)
			_, err = change.Commit(t.Context(), m.project.Dir, got)
			require.NoError(rt, err)
		}
		require.Equal(rt, m.plainOutcome(script), m.project.Git("ls-tree", "-r", got))
	})
}

func runSteps(dir, script string) {
	command := exec.Command("sh", "-c", script)
	command.Dir = dir
	command.Env = append(os.Environ(), git.Isolated(dir).Env...)
	_ = command.Run()
}

// plainOutcome lists the tree that the steps lead to in a clone where nothing is withheld or prepared.
func (m *machine) plainOutcome(script string) string {
	plain := m.origin.Clone()
	plain.Write(".git/info/exclude", "*.private\n")
	runSteps(plain.Dir, script+`
		git ls-files -z | git update-index -z --no-assume-unchanged --stdin
		git add --all`)
	return plain.Git("ls-tree", "-r", plain.Git("write-tree"))
}
