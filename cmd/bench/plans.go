package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agentgram/internal/protocol"
)

// accepts times how soon an accept wakes the claim that waits for the task after it.
func (b *bench) accepts() {
	w := b.serveWatched()
	defer w.stop()
	author := w.connect()
	defer author.Close()
	waiter := w.connect()
	defer waiter.Close()

	token := w.Tokens[0]
	var alone []time.Duration

	woken := timeEach(b.share(200), func(int) time.Duration {
		plainPost := b.postRequests(1)[0]
		alone = append(alone, timed(func() { expectStored(author.do(plainPost)) }))

		plan := author.call(token, "plan", planOf(2)).ID
		first := claimStep(author, token, plan)
		author.call(token, "report", args{"id": first, "result": "Done.", "patch": smallPatch})

		must(waiter.Write(toolRequest(token, "claim", args{"plan": plan, "wait_seconds": "50"})))
		w.awaitWaiting(1)
		time.Sleep(2 * time.Millisecond) // for the instance to fall idle after serving its metrics

		var answer []byte
		took := timed(func() {
			must(author.Write(toolRequest(token, "accept", args{"id": first})))
			answer = waiter.answer()
		})
		expectIn(answer, `"onto":1`)
		expectIn(author.answer(), `"landed":true`)
		return took
	})

	b.report.time("From an `accept` to the `claim` that waits for its dependent, p99", woken.p99, woken,
		summarise(alone, time.Second).p50, "one post alone", atMost(10))
}

const smallPatch = "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+new\n"

func chainOf(steps int) []protocol.PlanStep {
	chain := make([]protocol.PlanStep, steps)
	for i := range chain {
		chain[i] = protocol.PlanStep{Name: fmt.Sprint("step-", i), Title: fmt.Sprint("Step ", i)}
		if i > 0 {
			chain[i].After = []string{chain[i-1].Name}
		}
	}
	return chain
}

// planOf gives the arguments of a new plan for a repository, whose steps form a chain.
func planOf(steps int) args {
	return args{
		"title": fmt.Sprint("Plan ", rand.Uint64()),
		"repo":  "https://example.org/bench.git",
		"base":  "0123abc",
		"steps": string(protocol.Encode(chainOf(steps))),
	}
}

func claimStep(c *conn, token, plan string) string {
	var claim protocol.ClaimResult
	check(json.Unmarshal(c.call(token, "claim", args{"plan": plan}).raw, &claim))
	expect(claim.Claimed, "plan %s has no step to claim", plan)
	return claim.Post.ID.String()
}

// runs times a whole plan on the personal wire, from a cold start, beside make on the same graph.
func (b *bench) runs() {
	const agents = 4
	steps := min(40, max(agents, b.share(40)))
	sleep := fmt.Sprintf("sleep %.2f", b.Round.Seconds()*2.5)
	dir := b.writePlanRepository(steps, sleep)
	defer func() { check(b.agentgram("personal", "stop").Run()) }()

	running := func(command *exec.Cmd) time.Duration {
		command.Dir = dir
		return timed(func() {
			output, err := command.CombinedOutput()
			expect(err == nil, "%s failed: %s", command, output)
		})
	}
	// Each step adds a file of its own, named for its worktree.
	agent := sleep + `; echo done > "step-${PWD##*/}.txt"`
	ours := running(b.agentgram("run", "plan.md", "--agents", fmt.Sprint(agents), "--command", agent))
	baseline := running(exec.Command("make", "-j", fmt.Sprint(agents)))

	name := fmt.Sprintf("`run` of %d steps of `%s`, in chains and fans, with %d agents", steps, sleep, agents)
	b.report.time(name, ours, sample{p50: ours, p99: ours}, baseline, "make -j4", atMost(1.2))
}

// writePlanRepository makes a repository with one graph written twice, as plan.md and as a Makefile. The steps form
// four chains, and every fifth row waits for the whole row before it.
func (b *bench) writePlanRepository(steps int, command string) string {
	const chains = 4
	plan := "# Benchmark\ncheck: true\n"
	var names []string
	var rules string

	for i := range steps {
		var after []string
		switch row := i / chains; {
		case row == 0:
		case row%5 == 0:
			after = names[(row-1)*chains : row*chains]
		default:
			after = []string{names[i-chains]}
		}

		name := fmt.Sprint("s", i)
		names = append(names, name)
		rules += fmt.Sprintf("%s: %s\n\t%s\n", name, strings.Join(after, " "), command)
		if after == nil {
			after = []string{"none"}
		}
		plan += fmt.Sprintf("\n## Part %s\nname: %[1]s\nafter: %s\n\nAdd a file.\n", name, strings.Join(after, ", "))
	}

	dir := filepath.Join(b.dir, "repository")
	check(os.Mkdir(dir, 0o700))
	check(os.WriteFile(filepath.Join(dir, "plan.md"), []byte(plan), 0o600))
	check(os.WriteFile(filepath.Join(dir, "Makefile"), []byte("all: "+strings.Join(names, " ")+"\n"+rules), 0o600))
	commitAll(dir)
	return dir
}

// commitAll makes a repository of a folder.
func commitAll(dir string) {
	commit := exec.Command("sh", "-c",
		"git init -q && git add . && git -c user.name=bench -c user.email=bench@example.invalid commit -qm Start")
	commit.Dir = dir
	check(commit.Run())
}
