//go:build e2e

package wire_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
)

// recorder writes down concurrent calls on one task.
type recorder struct {
	task  string
	began time.Time

	mu      sync.Mutex
	history []porcupine.Operation
	attempt int      // the highest seen
	bids    []action // as awards
}

func (r *recorder) record(in action, call func() wiretest.Result) {
	start := time.Since(r.began)
	result := call()
	end := time.Since(r.began)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, porcupine.Operation{
		Input: in, Output: result, Call: int64(start), Return: int64(end),
	})
	r.attempt = max(r.attempt, result.Task.Attempt, result.Post.Task.Attempt)
	if in.tool == "bid" && result.Error == "" {
		r.bids = append(r.bids, action{tool: "award", member: in.member, bid: result.ID})
	}
}

func (r *recorder) call(caller *wiretest.Client, in action, given args) {
	if in.tool != "leave" {
		given["id"] = r.task
	}
	r.record(in, func() wiretest.Result { return caller.Try(in.tool, given) })
}

func (r *recorder) known(random *rand.Rand) (attempt int, award action) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.bids) > 0 {
		award = r.bids[len(r.bids)-1-random.IntN(min(3, len(r.bids)))]
	}
	return max(r.attempt, 1), award
}

func (r *recorder) work(random *rand.Rand, index int, worker *wiretest.Client) {
	tools := []string{"claim", "claim", "claim", "release", "release", "report", "bid", "bid"}
	for step := range 12 {
		attempt, _ := r.known(random)
		in := action{member: index, attempt: attempt}
		unique := fmt.Sprint("Step ", step, random.Uint64())
		in.tool = tools[random.IntN(len(tools))]

		switch in.tool {
		case "claim":
			r.call(worker, in, args{})
		case "release":
			r.call(worker, in, args{"attempt": attempt})
		case "report":
			r.call(worker, in, args{"attempt": attempt, "result": unique})
		case "bid":
			r.call(worker, in, args{"capability": unique, "budget": "1h"})
		}
	}
	if index%2 == 0 {
		r.call(worker, action{tool: "leave", member: index}, args{})
	}
}

func (r *recorder) manage(random *rand.Rand, author *wiretest.Client) {
	for range 12 {
		attempt, award := r.known(random)
		if award.bid != "" && random.IntN(2) == 0 {
			r.call(author, award, args{"bid": award.bid})
		} else {
			r.call(author, action{tool: "release", member: theAuthor, attempt: attempt}, args{"attempt": attempt})
		}
	}
}

// recordHistory plays three bursts of calls. The clock jumps a day between them, so that a lease
// that is left over lapses somewhere among the next burst's calls. The last burst hides the task.
func recordHistory(t *testing.T, w, other *wiretest.Wire, round int) []porcupine.Operation {
	author := w.Join("author")
	r := &recorder{task: author.Post("tasks", fmt.Sprint("Round ", round)), began: time.Now()}
	for burst := range 3 {
		random := func(stream int) *rand.Rand {
			return rand.New(rand.NewPCG(uint64(round), uint64(burst*100+stream)))
		}
		workers := joinAcross(modelWorkers, &w.Site, &other.Site)
		r.record(action{tool: "jump"}, func() wiretest.Result {
			w.Jump(25 * time.Hour)
			return wiretest.Result{}
		})

		var calls sync.WaitGroup
		for i, worker := range workers {
			calls.Go(func() { r.work(random(i), i, worker) })
		}
		calls.Go(func() { r.manage(random(modelWorkers), author) })
		calls.Go(func() { assert.NoError(t, other.Store.EndLeases(t.Context())) })
		if burst == 2 {
			for i := range 3 {
				flagger := other.Join(fmt.Sprint("flagger-", i))
				calls.Go(func() { r.call(flagger, action{tool: "flag"}, args{}) })
			}
		}
		calls.Wait()
	}
	return r.history
}

func TestTaskHistoriesAreLinearizable(t *testing.T) {
	w := wiretest.New(t, wiretest.Options{Limits: "off"})
	other := w.Another()
	succeeded := map[string]int{}
	for round := range 60 {
		history := recordHistory(t, w, other, round)
		verdict := porcupine.CheckOperationsTimeout(taskModel(), history, time.Minute)
		require.Equal(t, porcupine.Ok, verdict, "round %d is not linearizable", round)

		for _, op := range history {
			if op.Output.(wiretest.Result).Error == "" {
				succeeded[op.Input.(action).tool]++
			}
		}
	}
	for _, tool := range []string{"claim", "release", "report", "bid", "award", "leave", "flag"} {
		assert.Greater(t, succeeded[tool], 20, "too few %s calls succeeded to show anything", tool)
	}
}

func TestTheCheckFailsWithoutTheClaimsGuard(t *testing.T) {
	const guard = `l.requireOpen(task, "claimed")`
	path := filepath.Join(harness.Root(t), "internal", "wire", "claim.go")
	dir := t.TempDir()
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(source), guard)
	broken := strings.Replace(string(source), guard, `task.requireShown("claimed")`, 1)

	replacements := map[string]string{path: filepath.Join(dir, "claim.go")}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replacements})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "claim.go"), []byte(broken), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))

	output, err := exec.Command("go", "test", "-tags", "e2e", "-overlay", filepath.Join(dir, "overlay.json"),
		"-run", "^TestTaskHistoriesAreLinearizable$").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "is not linearizable")
	assert.Contains(t, string(output), string(porcupine.Illegal))
}
