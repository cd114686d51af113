package planfile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"agentgram/internal/text/planfile"
	"agentgram/internal/wire"
)

// parse reads ´ as a backtick, which a raw string cannot hold.
func parse(text string) (planfile.Plan, error) {
	return planfile.Parse("docs/notes.md", []byte(strings.ReplaceAll(text, "´", "`")))
}

func mustParse(t *testing.T, text string) planfile.Plan {
	t.Helper()
	plan, err := parse(text)
	require.NoError(t, err, text)
	return plan
}

// graph writes each step as its name, and then what it comes after.
func graph(plan planfile.Plan) string {
	var steps []string
	for _, step := range plan.Steps {
		steps = append(steps, strings.TrimSuffix(step.Name+"<"+strings.Join(step.After, ","), "<"))
	}
	return strings.Join(steps, " ")
}

const sections = `# Highlighted text
check: go test ./...
workers: ana, ben
approve: yes

What every step should know.

## Add the node
name: node
priority: high

Define it.

´´´md
## No step
after: nothing-known
´´´

### A detail

## Parse ==text==
after: node
tags: go, parser
check: go vet

Parse it.
`

func TestSectionsAndTheirSettings(t *testing.T) {
	assert.Equal(t, planfile.Plan{
		Title: "Highlighted text", Body: "What every step should know.", Check: "go test ./...",
		Workers: []string{"ana", "ben"}, Approve: true, Line: 1,
		Steps: []planfile.Step{
			{
				Name: "node", Title: "Add the node", Priority: wire.PriorityHigh, Line: 8,
				Body: "Define it.\n\n```md\n## No step\nafter: nothing-known\n```\n\n### A detail",
			},
			{
				Name: "parse-text", Title: "Parse ==text==", Body: "Parse it.", After: []string{"node"},
				Tags: []string{"go", "parser"}, Check: "go vet", Line: 21,
			},
		},
	}, mustParse(t, sections))
}

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	text := strings.ReplaceAll(sections, "´", "`")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)

	for _, saved := range []string{
		"\uFEFF" + text, utf16, strings.TrimSpace(text),
		strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"),
		strings.Replace(text, "## Add the", "##\u00a0Add\u00a0the", 1),
	} {
		plan, err := planfile.Parse("plan.md", []byte(saved))
		require.NoError(t, err)
		assert.Equal(t, mustParse(t, sections), plan)
	}
}

const numberedHeadings = `# Phase 2: The shop

**Goal:** sell things.

---

## Work

### Task 1: Add the cart

**Files:**
- Create: ´cart.go´

#### Step 1: Write the test

---

### **Task 2 — Add the till**

- [ ] Count the money

## Timeline

#### Task 1 comes first
`

const checkboxes = `# Implementation Plan

- [x] 1. Set up
- [ ] 2. Add the cart
  - [x] 2.1 The type
  - _Requirements: 1.1_

- [ ] 3. Checkpoint
- [-] 4. Add the till
- [ ]* 4.1 Test the till
  - Twice
- [ ] 5. Checkpoint

## Notes

Keep it small.
`

func TestNumberedHeadingsAreStepsAndTheRestIsThePlansText(t *testing.T) {
	plan := mustParse(t, numberedHeadings)
	assert.Equal(t, "add-the-cart add-the-till<add-the-cart", graph(plan))
	assert.True(t, plan.InOrder)
	assert.Equal(t, "Phase 2: The shop", plan.Title)
	assert.Equal(t, "**Files:**\n- Create: `cart.go`\n\n#### Step 1: Write the test", plan.Steps[0].Body)
	assert.Equal(t, "Add the till", plan.Steps[1].Title)
	assert.Regexp(t, `(?s)^\*\*Goal.*## Work.*## Timeline.*comes first$`, plan.Body)
}

func TestNumberedCheckboxesAreStepsLessTheTickedOnes(t *testing.T) {
	plan := mustParse(t, checkboxes)
	assert.Equal(
		t,
		"add-the-cart checkpoint<add-the-cart add-the-till<checkpoint checkpoint.2<add-the-till",
		graph(plan),
	)
	assert.Equal(t, 1, plan.Ticked)
	assert.Equal(t, "- [x] 2.1 The type\n- _Requirements: 1.1_", plan.Steps[0].Body)
	assert.Equal(t, "- [ ]* 4.1 Test the till\n  - Twice", plan.Steps[2].Body)
	assert.Equal(t, "## Notes\n\nKeep it small.", plan.Body)
}

func TestLayouts(t *testing.T) {
	for text, want := range map[string]string{
		"# Task 1: A\n# Task 2: B":                               "a b<a",
		"## ✅ Step 1. A\n## STEP #2) B\n## Step 3":               "a b<a step-3<b",
		"## Phase 1: A\n### Task 1: X\n## Phase 2: B":            "a b<a",
		"## Set-up\n### Task 1: A\n## Task 2: B":                 "a b<a",
		"## Tasks\n## Steps 2 take\n## Task 1st":                 "tasks steps-2-take<tasks task-1st<steps-2-take",
		"1. [ ] A\n2. [X] B\n3. [ ] C\n   after: 2":              "a c",
		"- [ ] **Task 1:** A\n- [ ] T002 B\n  - _After: T1_":     "a b<a",
		"Plan\n====\n\nA\n---\n\nB\n---\nafter: none\n---\nx":    "a b",
		"## A\nIt ends here.\n---\n## B":                         "a b<a",
		"## A\n<!--\n## Off\n-->\n> ## Quoted\n\n    ## Code":    "a",
		"## 5. A\n## 7. B\nafter: 5":                             "a b<a",
		"## A\nafter: b\n## B":                                   "a<b b",
		"## A\n## B\n\nIt looks so.\n\nafter: a\n## C":           "a b<a c<b",
		"## A\n## B\n## C\nDo it.\n\n**Depends on:** A":          "a b c<a",
		"## A\n## B\n**Dependencies:** react, zod":               "a b<a",
		"## Phase 1: A\n## Phase 2: B\n## Phase 3: C\nNeeds: T1": "a b<a c<b",
		"## C++\n## C#": "c c.2<c",
	} {
		assert.Equal(t, want, graph(mustParse(t, text)), text)
	}
}

func TestEveryWayToWriteADependency(t *testing.T) {
	const before = "### Task 1: Add the node\nname: node\n### Task 2: Read, parse and print\nname: parse\n" +
		"### Task 3: Docs\n### Task 4: Last\n"

	for want, lines := range map[string][]string{
		"node": {
			"after: node", "After: Node.", "after:node", "\n\nafter: ´node´", "- after: 1", "* **after**: #1",
			"**After:** Task 1", "**after: node**", "_Depends on: step 1_", "´after: node´", "> depends_on: [node]",
			"Depends on: Add the node", "Blocked by: Task 1: Add the node", "Dependencies: T1", "after： node",
			"**Size:** small\n**Depends on:** Task 1 (for the type, and docs)", "after: [Task 1](#task-1)",
			"Depends on: Task 1, which adds the type", "Depends on: Task 1 — the type", "after: 1.2",
			"<!-- why -->\nafter: \"node\"",
		},
		"parse": {"after: Read, parse and print"},
		"node,parse": {
			"after: node, parse", "after: node parse", "after: 1 and 2", "after: Tasks 1-2", "after: 1 & 2",
			"after: [\"node\", \"parse\"]", "after:\n- node\n- parse", "after: node\nafter: parse",
			"- **Depends on:**\n  - Task 1\n  - Task 2", "after: node, Read, parse and print, 1",
			"Depends on: Task 1: the type, Task 2: the parser",
		},
		"node,parse,docs": {"after: 1–3", "after: Task 1 through Task 3", "after: 1, 2, and 3", "after: all"},
		"docs":            {"after: previous"},
		"":                {"after: none", "Depends on: None (start at once)", "after: []", "after: —", "after: N/A"},
	} {
		for _, line := range lines {
			plan := mustParse(t, before+line+"\n\nText.")
			assert.Equal(t, want, strings.Join(plan.Steps[3].After, ","), line)
			assert.False(t, plan.InOrder, line)
			assert.True(t, strings.HasSuffix(plan.Steps[3].Body, "Text."), line)
		}
	}
}

func TestEveryWayToWriteACheck(t *testing.T) {
	for _, head := range []string{
		"# T\ncheck: make a && ls *_b*", "check: make a && ls *_b*", "# T\n\n- **Check:** ´make a && ls *_b*´ (all)",
		"---\ntitle: T\nauthor: ana\ncheck: \"make a && ls *_b*\"\n---", "---\ncheck: |\n  make a\n  ls *_b*\n---",
		"# T\ncheck: ´make a´ and ´ls *_b*´", "# T\ncheck: make a\ncheck: ls *_b*",
		"# T\nCheck:\n\n´´´sh\n# first\nmake \\\n  a # quick\nls *_b*\n´´´", "# T\ncheck:\n- ´make a´\n- ´ls *_b*´",
	} {
		plan := mustParse(t, head+"\n\nText.\n## A")
		assert.Equal(t, "make a && ls *_b*", plan.Check, head)
		assert.Equal(t, "Text.", plan.Body, head)
		assert.Contains(t, []string{"T", "notes"}, plan.Title, head)
	}
}

func TestErrorsNameTheirLine(t *testing.T) {
	var many strings.Builder
	for i := range wire.MaxSteps + 1 {
		fmt.Fprintf(&many, "## S%d\n", i)
	}

	for text, want := range map[string]string{
		"":                               "line 1: the file has no steps",
		"# Only\n\n- [ ] no number":      "line 1: the file has no steps",
		"x\n\n- [x] 1. A":                "line 3: every step is ticked",
		"## A\n## B\n\nafter: a, c":      `line 4: no step is called "c".*a, b`,
		"## A\n## B\nafter: 3":           `line 3: no step is called "3"`,
		"---\na: b\n---\n## A\n## A":     "line 5: the step on line 4 is already called a",
		"## A\nname: x\n## B\nname: X":   "line 4: the step on line 1 is already called x",
		"## A\nafter: b\n## B\nafter: a": "line 4: .*cycle: b after a after b",
		"## A\nafter: a":                 "line 2: .*cycle: a after a",
		"## A\nname: a/b":                "line 2: .*not a step's name",
		"## A\npriority: soon":           "line 2: .*high, normal or low",
		"# T\napprove: maybe\n## A":      "line 2: .*true or false",
		"## A\napprove: true":            "line 2: approve holds for a whole plan",
		"## A\n\n##\n":                   "line 3: this step has no title",
		"## A\ncaf\xe9":                  "line 2: this is not UTF-8",
		"## A\n´´´go\nx\n## B":           "line 2: this code fence is never closed, and hides line 4",
		"## Task 1\n´´´\n## Task 2\n´´´\n## Task 3": "line 3: this step is inside the code fence that opens on line 2",
		many.String(): "line 201: a plan has at most 200 steps",
	} {
		_, err := parse(text)
		assert.Regexp(t, "^"+want, err)
	}
}

func TestWhatMayBeMisreadGetsANote(t *testing.T) {
	for text, want := range map[string]string{
		"## A\nafer: b":                                  "line 2: afer is read as text",
		"## A\nText.\n\ncheck: make":                     "line 4: check is read as text here",
		"# T\nText.\n\napprove: true\n## A":              "line 4: approve is read as text here",
		"# T\nText.\n\ncheck: make\n## A":                "line 4: check is read as text here",
		"## A\nneeds: b":                                 "line 2: needs is read as text",
		"# T\n## Validation Commands\n- make\n## Task 1": "line 2: .*the plan has no check",
		"## Task 1\n- [x] A\n- [X] B":                    "line 1: every checkbox here is ticked",
		"## A\n##B":                                      "line 2: .*needs a space",
		"## Phase 1: A\n## Final phase\n- [ ] Tidy":      "line 3: this checkbox is in no step",
	} {
		notes := mustParse(t, text).Notes
		require.Len(t, notes, 1, text)
		assert.Regexp(t, "^"+want, notes[0])
	}
}

func TestANameDependsOnItsTitleAlone(t *testing.T) {
	long := strings.Repeat("Very long words ", 20)
	titles := []string{"Add the cart", long + "one", long + "two", "购物车", "收银台", "Añadir"}

	names := map[string]string{}
	for skip := range titles {
		var text strings.Builder
		for i, title := range titles[skip:] {
			fmt.Fprintf(&text, "### Task %d: %s\n", i+1, title)
		}

		for i, step := range mustParse(t, text.String()).Steps {
			title := titles[skip+i]
			if skip == 0 {
				names[title] = step.Name
			}
			assert.Equal(t, names[title], step.Name)
			assert.Contains(t, step.Title+step.Body, title, "a long title is not lost")
		}
	}
}

// FuzzParse holds that a file gives either a problem at one of its lines, or a plan that a wire takes.
func FuzzParse(f *testing.F) {
	const frontMatter = "---\ncheck: |\n  a\n---\nA\n--\nafter: 1-1"
	for _, seed := range []string{sections, numberedHeadings, checkboxes, frontMatter} {
		f.Add(strings.ReplaceAll(seed, "´", "`"))
	}

	f.Fuzz(func(t *testing.T, text string) {
		plan, err := planfile.Parse("plan.md", []byte(text))
		if err != nil {
			problem, ok := errors.AsType[planfile.Problem](err)
			require.True(t, ok)
			require.Positive(t, problem.Line)
			return
		}

		rounds := plan.Rounds()
		require.Len(t, rounds, len(plan.Steps), "names are distinct, and every dependency is a step")
		for _, step := range plan.Steps {
			_, err := wire.CleanStepName(step.Name)
			require.NoError(t, err)
			_, err = wire.CleanLine("title", step.Title, wire.MaxLine)
			require.NoError(t, err)
			for _, name := range step.After {
				require.Less(t, rounds[name], rounds[step.Name])
			}
		}
	})
}

func TestAnAccentDoesNotSplitAName(t *testing.T) {
	for title, want := range map[string]string{
		"Binär lesen":       "binar-lesen",
		"Bina\u0308r lesen": "binar-lesen",
		"Größe":             "grosse",
	} {
		assert.Regexp(t, "^"+want+"-[0-9a-f]{4}$", mustParse(t, "## "+title).Steps[0].Name)
	}
}
