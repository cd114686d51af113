//go:build e2e

package wire_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/testkit/wiretest"
)

// planRecorder writes down concurrent calls on one plan.
type planRecorder struct {
	plan  string
	steps []string
	began time.Time

	mu      sync.Mutex
	history []porcupine.Operation
}

func (r *planRecorder) call(caller *wiretest.Client, in planAction, random *rand.Rand) planOutcome {
	given := args{"id": r.steps[in.step], "attempt": in.attempt}
	unique := fmt.Sprint("Text ", random.Uint64())
	tool := "release"

	switch in.name {
	case "claim by plan":
		tool, given = "claim", args{"plan": r.plan}
	case "claim":
		tool, given = "claim", args{"id": given["id"]}
	case "cancel":
		tool, given = "retract", args{"id": given["id"]}
	case "answer":
		tool, given = "reply", args{"id": given["id"], "body": unique}
	case "accept":
		tool, given = "accept", args{"id": given["id"], "onto": in.onto}
	case "report", "fail":
		tool = "report"
		given["result"] = unique
		given["patch"] = "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+x\n"
		given["outcome"] = map[string]string{"report": "done", "fail": "failed"}[in.name]
	default:
		given["reason"] = unique
		given["ask"] = in.name == "ask"
		given["conflict"] = in.name == "conflict"
	}

	start := time.Since(r.began)
	out := planOutcome{Result: caller.Try(tool, given)}
	end := time.Since(r.began)
	out.step = slices.Index(r.steps, out.Post.ID)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, porcupine.Operation{Input: in, Output: out, Call: int64(start), Return: int64(end)})
	return out
}

func oneOf(random *rand.Rand, names ...string) string { return names[random.IntN(len(names))] }

func (r *planRecorder) work(random *rand.Rand, index int, worker *wiretest.Client) {
	for range 14 {
		claim := planAction{name: oneOf(random, "claim", "claim by plan"), step: random.IntN(modelSteps), worker: index}
		won := r.call(worker, claim, random)
		if won.step >= 0 {
			name := oneOf(random, "report", "report", "report", "fail", "ask")
			r.call(
				worker,
				planAction{name: name, step: won.step, worker: index, attempt: won.Post.Task.Attempt},
				random,
			)
		}
	}
}

// manage reads a step, and then does what fits the state that it saw, which may have changed since.
// The read is not part of the history: it may come from a cache that another instance's write has not reached yet.
func (r *planRecorder) manage(random *rand.Rand, lead *wiretest.Client) {
	for range 14 {
		step := random.IntN(modelSteps)
		seen := lead.Try("thread", args{"id": r.steps[step]}).Post.Task
		in := planAction{step: step, attempt: max(seen.Attempt, 1), onto: random.IntN(modelSteps)}

		switch {
		case random.IntN(60) == 0:
			in.name = "cancel"
		case seen.State == "submitted":
			in.name = oneOf(random, "accept", "accept", "accept", "conflict", "send back")
		case seen.State == "blocked":
			in.name = oneOf(random, "answer", "answer", "send back")
		default:
			in.name = oneOf(random, "accept", "send back")
		}
		r.call(lead, in, random)
	}
}

func recordPlanHistory(t *testing.T, instances []*wiretest.Wire, round int) []porcupine.Operation {
	owner := instances[0].Join(fmt.Sprint("owner-", round))
	plan := owner.Call("plan", args{
		"title": "A plan",
		"repo":  "ana/shop",
		"base":  "0123abc",
		"steps": []args{
			{"name": "a", "title": "A"},
			{"name": "b", "title": "B"},
			{"name": "c", "title": "C", "after": "a,b"},
		},
	}).ID
	first, err := strconv.Atoi(plan)
	require.NoError(t, err)

	r := &planRecorder{plan: plan, began: time.Now()}
	for i := range modelSteps {
		r.steps = append(r.steps, strconv.Itoa(first+1+i))
	}

	const leads = 2
	var calls sync.WaitGroup
	for i := range planWorkers + leads {
		random := rand.New(rand.NewPCG(uint64(round), uint64(i)))
		agent := instances[i%len(instances)].As(owner).Named(fmt.Sprint("agent-", i))
		if i < planWorkers {
			calls.Go(func() { r.work(random, i, agent) })
		} else {
			calls.Go(func() { r.manage(random, agent) })
		}
	}
	calls.Wait()
	return r.history
}

func TestPlanHistoriesAreLinearizable(t *testing.T) {
	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	instances := []*wiretest.Wire{w, w.Another()}
	succeeded := map[string]int{}
	for round := range 30 {
		history := recordPlanHistory(t, instances, round)
		verdict := porcupine.CheckOperationsTimeout(planModel(), history, time.Minute)
		require.Equal(t, porcupine.Ok, verdict, "round %d is not linearizable", round)

		for _, op := range history {
			if op.Output.(planOutcome).Error == "" {
				succeeded[op.Input.(planAction).name]++
			}
		}
	}

	for _, name := range []string{
		"claim", "claim by plan", "report", "fail", "ask", "answer", "accept", "conflict", "send back", "cancel",
	} {
		assert.Greater(t, succeeded[name], 0, "too few %s calls succeeded to show anything", name)
	}
}
