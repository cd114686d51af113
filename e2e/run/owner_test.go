//go:build e2e

package run_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBadInputStartsNoWire(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	o.write("plan.md", "# Plan\n"+step("one", "none", "DO: touch one"))
	assert.Contains(t, o.exits(80, "run", "plan.md", "--command", obey), "a plan starts from a commit")

	o.commit()
	o.write("cycle.md", "# Plan\n"+step("one", "two", "")+step("two", "one", ""))
	assert.Contains(t, o.exits(80, "run", "cycle.md", "--command", obey), "cycle.md:")
	assert.Contains(t, o.exits(80, "run", "missing.md"), "cannot read the plan missing.md")
	assert.Contains(t, o.exits(80, "run", "plan.md", "--command", obey, "--max-cost", "5"), "reports no cost")
	assert.NoDirExists(t, o.wireFile(""))
}

func TestARedBaseIsRefusedUnlessThePlanIsToMendIt(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# Mend\ncheck: cat one two\n"+
		step("one", "none", "DO: touch one")+step("two", "one", "DO: touch two"))
	o.write("one", "This is not committed.\n")

	refusal := o.exits(1, "run", "plan.md", "--command", obey)
	assert.Contains(t, refusal, "Agents will not see these uncommitted changes: one\n")
	assert.Contains(t, refusal, "  | cat: one: No such file or directory\n")
	assert.Contains(t, refusal, "add --red-base")

	failed := o.exits(1, "run", "plan.md", "--command", obey, "--red-base", "--prepare", "echo no mirror; exit 3")
	assert.Contains(t, failed, "no mirror")

	output := o.exits(0, "run", "plan.md", "--command", obey, "--red-base", "--prepare", "true")
	assert.Contains(t, output, "Posted plan 1 ", "the refused runs posted nothing")
	assert.Equal(t, []string{"one", "two"}, o.titles(branchOf(t, output)))

	stillRed := o.exits(1, "run", "plan.md", "--command", obey, "--red-base", "--new", "--check", "cat three")
	assert.Contains(t, stillRed, "all has landed, but `cat three` failed")
	assert.NotContains(t, find(t, `To go on: (.*)`, stillRed), "--new")
}

func TestARunStopsAtALimitAndResumesOnItsBase(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# Three\n\n## one\n\nDO: touch one\n\n## nothing\n\nDO: true\n\n## list\n\nDO: ls > go.mod\n")

	first := o.exits(1, "run", "plan.md", "--command", obey, "--max-tasks", "1")
	assert.Contains(t, first, "in order")
	assert.Contains(t, first, "Steps landed: 1 of 3.", "what was finished has landed")
	assert.Regexp(t, `Stopped because --max-tasks`, first)
	assert.Contains(t, first, "the branch is untested")

	o.write("later", "")
	o.commit()
	second := o.exits(0, "run", "plan.md", "--command", obey)
	assert.Contains(t, second, "though HEAD has moved")
	assert.Regexp(t, `\n  no change  #\d+ nothing`, second)
	assert.Contains(t, second, "Changed build files: go.mod\n")
	assert.Contains(t, second, "cost unknown")
	require.Equal(t, branchOf(t, first), branchOf(t, second))
	assert.NotContains(t, o.git("show", branchOf(t, second)+":go.mod"), "later")
	assert.Equal(t, 2, strings.Count(o.paste(find(t, `Read: +(.*)`, second)), "Agentgram-Task: "))

	o.git("branch", "-D", branchOf(t, first))
	o.git("checkout", "-q", "--orphan", "rewritten")
	o.commit()
	o.git("branch", "-M", "main")
	o.git("reflog", "expire", "--expire=now", "--all")
	o.git("gc", "-q", "--prune=now")
	assert.Contains(t, o.exits(1, "run", "plan.md", "--command", obey), "start again from HEAD with --new")

	fresh := o.exits(0, "run", "plan.md", "--command", obey, "--new")
	assert.NotEqual(t, branchOf(t, first), branchOf(t, fresh))
	assert.Contains(t, o.git("show", branchOf(t, fresh)+":go.mod"), "later")
}

func TestARunThatWaitsGoesOnWhenItsOwnerAnswers(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# Ask\n"+step("ask", "none", "DO: test -f answer || echo 'QUESTION: Which one?'"))

	run := o.start("run", "plan.md", "--wait", "--command", `sed -n 's/^DO: //p' | tac | sh -e`)
	answer := run.Await(`waiting .* Which one\? → (.*)\n`)
	o.paste(strings.Replace(answer, "YOUR ANSWER", "DO: echo blue > answer", 1))

	require.NoError(t, run.Wait())
	assert.Equal(t, "blue", o.git("show", branchOf(t, run.Output())+":answer"))
}

func TestAFailedStepIsExplainedAndCanBeRetried(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# Fail\n"+step("hard", "none", "DO: test -f hint || { echo too hard; exit 1; }"))
	run := []string{"run", "plan.md", "--command", `sed -n 's/^DO: //p' | tac | sh -e`}

	output := o.exits(1, run...)
	assert.Contains(t, output, "    | too hard\n")
	assert.Contains(t, read(t, find(t, `Its last transcript is (.*)`, output)), "too hard")

	retry := find(t, `(?m)^    (agentgram call .*)$`, output)
	o.paste(strings.Replace(retry, "WHAT TO DO DIFFERENTLY", "DO: touch hint", 1))
	assert.Equal(t, "hint", o.git("diff", "--name-only", "main", branchOf(t, o.exits(0, run...))))
}

func TestARunWaitsForASandboxOnlyIfAskedTo(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# Wait\n"+step("one", "none", "DO: touch one"))
	bin := t.TempDir()
	broken := filepath.Join(bin, "broken")
	bwrap, err := exec.LookPath("bwrap")
	require.NoError(t, err)
	script := fmt.Sprintf("#!/bin/sh\ntest -f %s && echo no namespaces >&2 && exit 1\nexec %s \"$@\"\n", broken, bwrap)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "bwrap"), []byte(script), 0o755))
	require.NoError(t, os.WriteFile(broken, nil, 0o644))
	o.Extra = append(o.Extra, "PATH="+bin+":"+os.Getenv("PATH"))

	const refusal = `nothing was posted, because .*no namespaces`
	assert.Regexp(t, refusal, o.exits(1, "run", "plan.md", "--command", obey))
	assert.NoDirExists(t, o.wireFile("data"))

	run := o.start("run", "plan.md", "--command", obey, "--wait")
	run.Await(`paused .*no namespaces`)
	require.NoError(t, os.Remove(broken))
	require.NoError(t, run.Wait())
	assert.Equal(t, []string{"one"}, o.titles(branchOf(t, run.Output())))

	require.NoError(t, os.WriteFile(broken, nil, 0o644))
	assert.Regexp(t, refusal, o.exits(1, "run", "plan.md", "--command", obey), "nor does a run that resumes")
}

func TestAnotherProjectThatIsGoneHoldsUpNoRun(t *testing.T) {
	t.Parallel()
	gone := newProject(t)
	o := newProject(t)
	o.Home = gone.Home
	for _, each := range []*owner{gone, o} {
		each.write("plan.md", "# Plan\n"+step("one", "none", "DO: touch one"))
		require.NoError(t, each.start("run", "plan.md", "--command", obey).Wait())
		require.NoError(t, os.RemoveAll(each.Project))
	}
}

func TestCtrlCKeepsTheWorkForTheNextRun(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# Slow\n\n## slow\ncheck: test -f second || sleep 600\n\n"+
		"DO: if test -f first; then touch second; fi; touch first\n")

	run := o.start("run", "plan.md", "--command", obey)
	run.Await(`checking +#`)
	require.NoError(t, run.Cmd.Process.Signal(os.Interrupt))
	assert.Equal(t, 1, exitCode(run.Wait()))
	assert.Contains(t, run.Output(), "Stopped because it was interrupted.")
	assert.Contains(t, run.Output(), "slow  to be taken up again\n")

	branch := branchOf(t, o.exits(0, "run", "plan.md", "--command", obey))
	assert.Equal(t, "first\nsecond", o.git("diff", "--name-only", "main", branch))
}

func TestATerminalGetsATableAndNoAgentsControlCodes(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# Loud\n"+step("loud", "none", `DO: touch loud; printf 'I \033]0;own\007 your \033[2J title'`))

	command := o.agentgram("run", "plan.md", "--command", obey)
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 80})
	require.NoError(t, err)
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // it ends with an error when the program has gone
	require.NoError(t, command.Wait(), "%s", shown)

	assert.Contains(t, string(shown), "0 of 1 landed")
	assert.Regexp(t, `Watch it at http://\S+/enter/agl_\w+\?next=/t/1\r\n`, string(shown))
	assert.NotContains(t, string(shown), "agk_")
	assert.Contains(t, string(shown), " title")
	assert.NotContains(t, string(shown), "\x1b]")
	assert.NotContains(t, string(shown), "\x1b[2J")
	assert.True(t, strings.HasSuffix(string(shown), "Branch: agentgram/plan-1\r\n"))
}
