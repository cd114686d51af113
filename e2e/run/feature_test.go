//go:build e2e

package run_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
)

// newGoProject commits a copy of a real module, which is in the module cache because this project uses it.
func newGoProject(t *testing.T) *owner {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/google/uuid").Output()
	require.NoError(t, err)

	o := newOwner(t)
	require.NoError(t, os.CopyFS(o.Project, os.DirFS(strings.TrimSpace(string(dir)))))
	o.commit()
	return o
}

// script is what the model does for each step. A step's text says which it is.
type script map[string]func(*agents.Turn) string

func (s script) play(turn *agents.Turn) string {
	name := regexp.MustCompile(`This is the step ([a-z-]+)\.`).FindStringSubmatch(turn.Last.Body)[1]
	return s[name](turn)
}

func scripted(name, after string) string { return step(name, after, "This is the step "+name+".") }

func writes(file, code string) func(*agents.Turn) string {
	return func(turn *agents.Turn) string {
		turn.Write(file, "package uuid\n\n"+code+"\n")
		return "Added " + file + "."
	}
}

// meeting returns a function that waits until it has been called twice. Two steps that meet began on the same code.
func meeting(t *testing.T) func() {
	var mu sync.Mutex
	arrived := 0
	both := make(chan struct{})

	return func() {
		mu.Lock()
		arrived++
		if arrived == 2 {
			close(both)
		}
		mu.Unlock()

		select {
		case <-both:
		case <-t.Context().Done():
		}
	}
}

// logs adds a line at the end of a file, as another step does too.
func logs(t *testing.T, meet func(), line string) func(*agents.Turn) string {
	return func(turn *agents.Turn) string {
		if strings.Contains(turn.Prompt, "conflicts with the steps that have landed") {
			assert.Contains(t, turn.Shell("tail -7 CHANGELOG.md"), "<<<<<<<")
			turn.Shell(`sed -i '/^[<=>]\{7\}/d' CHANGELOG.md`)
			return "Kept both lines."
		}
		meet()
		turn.Shell("echo '" + line + "' >> CHANGELOG.md")
		return "Noted it."
	}
}

// declares adds a function in a file of its own, under the name that another step picks too.
func declares(meet func(), file string) func(*agents.Turn) string {
	return func(turn *agents.Turn) string {
		if strings.Contains(turn.Prompt, "isZero redeclared") {
			turn.Shell("sed -i s/isZero/isNil/ " + file)
			return "Renamed it."
		}
		meet()
		return writes(file, "func isZero(u UUID) bool { return u == Nil }")(turn)
	}
}

func asks(turn *agents.Turn) string {
	if !strings.Contains(turn.Prompt, "Use a colon.") {
		return "QUESTION: Which separator do you want?"
	}
	return writes("separator.go", `const Separator = ":"`)(turn)
}

func TestTwelveStepsBecomeOneGreenBranchWithClaudeCode(t *testing.T) {
	t.Parallel()
	o := newGoProject(t)
	o.write("plan.md", "# Kinds and short forms\ncheck: go test ./...\n"+
		scripted("log-short", "none")+scripted("log-kind", "none")+
		scripted("zero-parse", "none")+scripted("zero-print", "none")+
		scripted("short", "none")+scripted("short-list", "short")+scripted("short-test", "short-list")+
		scripted("kind", "none")+scripted("kind-of", "kind")+scripted("kind-name", "kind")+
		scripted("kind-test", "kind-of, kind-name")+
		scripted("separator", "none"))

	const test = "import \"testing\"\n\nfunc "
	inText, inCode := meeting(t), meeting(t)
	model := script{
		"log-short":  logs(t, inText, "* Add Short"),
		"log-kind":   logs(t, inText, "* Add Kind"),
		"zero-parse": declares(inCode, "zero_parse.go"),
		"zero-print": declares(inCode, "zero_print.go"),
		"short":      writes("short.go", "func (u UUID) Short() string { return u.String()[:8] }"),
		"short-list": writes("short_list.go", "func (us UUIDs) FirstShort() string { return us[0].Short() }"),
		"short-test": writes("short_test.go",
			test+`TestShort(t *testing.T) { if (UUIDs{Nil}).FirstShort() != "00000000" { t.Fail() } }`),
		"kind":      writes("kind.go", "type Kind byte"),
		"kind-of":   writes("kind_of.go", "func KindOf(u UUID) Kind { return Kind(u.Version()) }"),
		"kind-name": writes("kind_name.go", "func (k Kind) Name() string { return Version(k).String() }"),
		"kind-test": writes("kind_test.go",
			test+`TestKind(t *testing.T) { if KindOf(New()).Name() != "VERSION_4" { t.Fail() } }`),
		"separator": asks,
	}
	o.Install(t, agents.Claude, agents.NewCrew(t, agents.Claude, model.play))

	night := o.exits(1, "run", "plan.md", "--client", "claude")
	assert.Contains(t, night, "Steps landed: 11 of 12.")
	assert.Regexp(t, `sent back #\d+ log-\w+: The result conflicts .* CHANGELOG.md`, night)
	assert.Regexp(t, `sent back #\d+ zero-\w+: .* fails a check`, night)
	assert.Contains(t, night, "    | Which separator do you want?\n")

	answer := find(t, `(?m)^    (agentgram call .*)$`, night)
	o.paste(strings.Replace(answer, "YOUR ANSWER", "Use a colon.", 1))
	morning := o.paste(find(t, `To go on: (.*)`, night))
	t.Log(morning)
	assert.Contains(t, morning, "Steps landed: 12 of 12.")
	assert.Contains(t, morning, "Changed tests: kind_test.go, short_test.go\n")
	assert.Regexp(t, `over the whole plan: \w+, \w+ tokens, <?\$\d+\.\d\d\.\n`, morning)

	branch := branchOf(t, morning)
	titles := o.titles(branch)
	require.Len(t, titles, 12)
	for name := range model {
		assert.Contains(t, titles, name)
	}
	assert.Less(t, slices.Index(titles, "kind-name"), slices.Index(titles, "kind-test"))
	assert.Equal(t, branch+"\nmain", o.git("branch", "--format=%(refname:short)"))
	assert.Equal(t, "?? plan.md", o.git("status", "--short"), "the checkout is as it was")

	checkout := t.TempDir()
	o.git("clone", "-q", "--branch", branch, ".", checkout)
	changelog := read(t, filepath.Join(checkout, "CHANGELOG.md"))
	assert.Regexp(t, `\* Add (Short\n\* Add Kind|Kind\n\* Add Short)\n$`, changelog)
	output, err := exec.Command("go", "test", "-C", checkout, "-v", "-run", "TestKind|TestShort").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, 2, strings.Count(string(output), "--- PASS"))
}

func TestAShortPlanWithTheOtherClients(t *testing.T) {
	t.Parallel()
	for _, client := range []agents.Client{agents.Codex, agents.Gemini} {
		t.Run(string(client), func(t *testing.T) {
			o := newProject(t)
			o.write("plan.md", "# Greet\ncheck: ! grep -rs TODO *.txt\n"+
				scripted("greet", "none")+scripted("shout", "greet"))

			model := script{
				"greet": func(turn *agents.Turn) string {
					if strings.Contains(turn.Prompt, "a check fails") {
						turn.Shell("echo hello > greeting.txt")
						return "Finished the greeting."
					}
					turn.Write("greeting.txt", "TODO\n")
					return "Began the greeting."
				},
				"shout": func(turn *agents.Turn) string {
					turn.Shell("tr a-z A-Z < greeting.txt > loud.txt")
					return "Shouted it."
				},
			}
			o.Install(t, client, agents.NewCrew(t, client, model.play))

			output := o.exits(0, "run", "plan.md", "--client", string(client))
			assert.Regexp(t, `red check #\d+ greet`, output)
			assert.Regexp(t, `tokens, cost unknown\.\n`, output)

			branch := branchOf(t, output)
			assert.Equal(t, []string{"greet", "shout"}, o.titles(branch))
			assert.Equal(t, "HELLO", o.git("show", branch+":loud.txt"))
			assert.Contains(t, o.git("log", branch), "Finished the greeting.")
		})
	}
}
