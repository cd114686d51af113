//go:build e2e

package browser

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

const stepPatch = "diff --git a/retry.go b/retry.go\nindex 1234567..89abcde 100644\n--- a/retry.go\n+++ b/retry.go\n" +
	"@@ -7,3 +7,3 @@ func wait(tries int) {\n \tdelay := base << tries\n" +
	"-\tif tries > 3 {\n+\tif tries >= maxTries {\n \t\treturn\n"

// planShape gives the earlier steps that a step of a plan comes after.
type planShape func(step, steps int) []int

func chainShape(step, _ int) []int {
	if step == 0 {
		return nil
	}
	return []int{step - 1}
}

// fanShape has a first step, many beside each other, and a last that comes after as many of them as a step may.
func fanShape(step, steps int) (after []int) {
	switch step {
	case 0:
		return nil
	case steps - 1:
		for earlier := max(1, step-32); earlier < step; earlier++ {
			after = append(after, earlier)
		}
		return after
	}
	return []int{0}
}

func diamondShape(step, _ int) []int {
	switch {
	case step == 0:
		return nil
	case step%4 == 0:
		return []int{step - 3, step - 2, step - 1}
	}
	return []int{step - step%4}
}

// mixedShape has each step come after one or two of the six before it.
func mixedShape(step, _ int) (after []int) {
	random := rand.New(rand.NewPCG(uint64(step), 1))
	for range min(step, 1+random.IntN(2)) {
		after = append(after, step-1-random.IntN(min(step, 6)))
	}
	return after
}

// postShape posts a plan, some of whose titles are very long. It returns the ids of the plan and of its steps.
func postShape(t *testing.T, owner *wiretest.Client, count int, shape planShape) (plan string, ids []string) {
	return postTitled(t, owner, count, shape, []string{
		"Add the node", "Parse the marks in a paragraph", "Render it as HTML", "Document the syntax, with examples",
		strings.Repeat("Move the importer to the streaming API, ", 4) + "and test it",
		"internal/text/markdown/extensions/highlight/delimiter_processor_test.go", "הוספת בדיקות",
	})
}

func postTitled(
	t *testing.T, owner *wiretest.Client, count int, shape planShape, titles []string,
) (plan string, ids []string) {
	var steps []args
	for step := range count {
		after := []string{}
		for _, earlier := range shape(step, count) {
			after = append(after, fmt.Sprint("step-", earlier))
		}
		title := titles[step%len(titles)]
		steps = append(steps, args{"name": fmt.Sprint("step-", step), "title": title, "after": after})
	}

	result := owner.Call("plan", args{
		"title": "Highlighted text", "body": "Keep the parser free of allocations.", "steps": steps,
		"repo": "example.org/markdown", "base": "abcdef0", "check": "go test ./...", "key": uuid.NewString(),
	})
	var posted struct{ Steps map[string]string }
	require.NoError(t, json.Unmarshal([]byte(result.JSON), &posted))
	for step := range count {
		ids = append(ids, posted.Steps[fmt.Sprint("step-", step)])
	}
	return result.ID, ids
}

// stepBox is the selector of a step's box in the graph.
func stepBox(id string) string {
	return fmt.Sprintf(`#graph .step:has(> a[href="/t/%s"])`, id)
}

func submitStep(worker *wiretest.Client, id string) {
	attempt := worker.Call("claim", args{"id": id}).Post.Task.Attempt
	worker.Call("report", args{"id": id, "attempt": attempt, "result": "It is done.", "patch": stepPatch})
}

// startPlan lands a plan's first steps, and leaves the next that are open in different states.
func startPlan(owner *wiretest.Client, ids []string) {
	landed := min(len(ids)/4, 12)
	for _, id := range ids[:landed] {
		submitStep(owner.Named("w1"), id)
		owner.Call("accept", args{"id": id})
	}

	moves := []func(id string){
		func(id string) {
			submitStep(owner.Named("w1"), id)
			owner.Call("release", args{"id": id, "attempt": 1, "reason": "`TestRetry` fails: it waits once too often."})
			owner.Named("w2").Call("claim", args{"id": id})
		},
		func(id string) { submitStep(owner.Named("w3"), id) },
		func(id string) { owner.Named("nightly-dependency-check").Call("claim", args{"id": id}) },
		func(id string) {
			owner.Named("w4").Call("claim", args{"id": id})
			owner.Named("w4").Call("release", args{"id": id, "ask": true, "reason": "Which colour?"})
		},
	}
	for _, id := range ids[landed:min(len(ids), landed+8)] {
		if len(moves) > 0 && owner.Task(id).State == "open" {
			moves[0](id)
			moves = moves[1:]
		}
	}
}

func TestAPlansGraphIsReadableAtAnySize(t *testing.T) {
	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	owner := w.Join("ana")
	b := newTab(t, w.URL)

	shapes := map[string]planShape{"chain": chainShape, "fan": fanShape, "diamonds": diamondShape, "mixed": mixedShape}
	for name, shape := range shapes {
		for _, count := range []int{5, 30, 200} {
			plan, ids := postShape(t, owner, count, shape)
			startPlan(owner, ids)
			look := fmt.Sprint("plan-", name, "-", count)

			b.resize(1280, 800)
			b.open("/t/" + plan)
			assert.Equal(t, count, b.count("#graph .step"), look)
			scale := eval[float64](b, `(svg => svg.clientWidth / svg.viewBox.baseVal.width)(
				document.querySelector("#graph svg"))`)
			assert.Greater(t, scale, 0.9, "%s is drawn small", look)
			overflowing := eval[int](b, `[...document.querySelectorAll(".step")].filter(
				box => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight).length`)
			assert.Zero(t, overflowing, look)

			// Axe takes long over a large page, whose parts are all those of a small one.
			if name == "fan" && count == 30 {
				b.inspect(look)
			} else if os.Getenv("SCREENSHOTS") != "" {
				b.photograph(look)
			}
		}
	}
}

func TestAPlanOf200LongTitlesFitsThePagesBudget(t *testing.T) {
	prose, err := os.ReadFile(filepath.Join(harness.Root(t), "docs", "coordinate.md"))
	require.NoError(t, err)
	words := strings.Fields(string(prose))
	random := rand.New(rand.NewPCG(1, 1))
	titles := make([]string, wire.MaxSteps)
	for i := range titles {
		for len(titles[i]) < wire.MaxLine {
			titles[i] += words[random.IntN(len(words))] + " "
		}
		titles[i] = wire.FirstChars(titles[i], wire.MaxLine)
	}

	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	owner := w.Join("ana")
	plan, ids := postTitled(t, owner, len(titles), mixedShape, titles)
	workers := []*wiretest.Client{owner.Named("w1"), owner.Named("w2"), owner.Named("w3")}
	for i, id := range ids {
		submitStep(workers[i%len(workers)], id)
		owner.Call("accept", args{"id": id})
	}

	b := newTab(t, w.URL)
	b.open("/t/" + plan)
	weight := eval[int](b, `performance.getEntries().reduce((sum, entry) => sum + (entry.encodedBodySize ?? 0), 0)`)
	t.Logf("the page and its files weigh %d bytes", weight)
	assert.Greater(t, weight, 40_000, "the browser should have weighed the page, its styles and its script")
	assert.Less(t, weight, 60_000)
}

func TestAPlansGraphChangesLiveAndIsAListOnAPhone(t *testing.T) {
	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	owner := w.Join("ana")
	plan, ids := postShape(t, owner, 5, diamondShape)
	box := func(step int) string { return stepBox(ids[step]) }

	b := newTab(t, w.URL)
	b.watch("/t/" + plan)
	b.awaitText(box(1), "blocked")
	assert.False(t, eval[bool](b, `document.querySelector("#step-list").checkVisibility()`))

	owner.Named("w1").Call("claim", args{"id": ids[0]})
	b.awaitText(box(0), "claimed")
	b.awaitText(box(0), "w1")
	b.awaitText(box(0), "just now")

	owner.Named("w1").Call("report", args{"id": ids[0], "result": "It is done.", "patch": stepPatch})
	owner.Call("accept", args{"id": ids[0]})
	b.awaitText(box(1), "open")
	b.awaitText("#steps", "1 of 5 done")

	// A revision changes the shape of the graph, and what is new in it is drawn as SVG too.
	steps := []args{
		{"name": "step-0", "title": "Add the node"},
		{"name": "last", "title": "Tidy up", "after": "step-0"},
	}
	for i := range 6 {
		steps = append(steps, args{"name": fmt.Sprint("new-", i), "title": "A new step", "after": "last"})
	}
	owner.Call("plan", args{"id": plan, "title": "Highlighted text", "steps": steps})
	b.awaitText("#steps", "1 of 8 done")
	assert.True(t, eval[bool](b, `[...document.querySelectorAll("#graph :is(rect, path, .step)")].every(
		part => part.getBoundingClientRect().height > 0)`))

	b.resize(360, 800)
	b.awaitText("#step-list", "Tidy up")
	assert.False(t, eval[bool](b, `document.querySelector("#graph").checkVisibility()`))

	b.resize(1280, 800)
	b.click(box(0) + " a.diff")
	b.awaitText(".patch ins", "= maxTries")
}

func TestTheBoardsViewsAreAccessibleAndFollowTheirTasks(t *testing.T) {
	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	w.Advance(-2 * time.Hour)
	owner := w.Join("ana")
	plan, ids := postShape(t, owner, 8, fanShape)
	startPlan(owner, ids)

	task := owner.Post("tasks", "Make the retry loop honour cancellation", args{"tags": "go"})
	var bid string
	for _, handle := range []string{"ben", "cho"} {
		capability := strings.Repeat("I wrote that loop, and have a test ready for it. ", 8)
		bid = w.Join(handle).Call("bid", args{"id": task, "capability": capability, "budget": "an hour"}).ID
	}
	owner.Call("award", args{"bid": bid})
	w.Advance(time.Since(w.Store.Now()))

	b := newTab(t, w.URL)
	b.watch("/s/tasks?state=open")
	b.awaitText("#r"+ids[6], "open")
	owner.Named("w5").Call("claim", args{"id": ids[6]})
	b.await(`!document.querySelector("#r%s")`, ids[6])

	b.open("/s/tasks")
	b.click("#filter-form summary")
	b.fill("[name=plan]", plan)
	b.fill("[name=holder]", "ana\r")
	b.awaitText("#filters", "held by ana")
	b.click("#filter-form summary")
	b.inspect("board-filtered")

	for name, path := range map[string]string{
		"stuck":    "/s/tasks?view=stuck",
		"bids":     "/t/" + task,
		"rejected": "/t/" + ids[2],
		"timeline": "/t/" + ids[2] + "/timeline",
		"holder":   "/u/ana",
	} {
		b.open(path)
		b.inspect("board-" + name)
	}
}
