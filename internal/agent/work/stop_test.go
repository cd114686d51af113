//go:build e2e

package work_test

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/work"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// runnerVariable makes the test's program a runner of three workers.
const runnerVariable = "WORK_TEST_RUNNER"

type runnerSettings struct {
	Root, Wire, Project, Self string
	Agent                     headless.Options
}

func runUntilKilled(text string) {
	var settings runnerSettings
	if err := json.Unmarshal([]byte(text), &settings); err != nil {
		log.Fatal(err)
	}
	membership, err := client.Open(home.At(settings.Root), settings.Wire)
	if err != nil {
		log.Fatal(err)
	}
	runner, err := newRunner(membership, settings.Project, settings.Self, settings.Agent)
	if err != nil {
		log.Fatal(err)
	}

	runner.Workers = 3
	log.Fatal(runner.Run(context.Background()))
}

// startProcess returns the way to kill -9 it.
func (r *rig) startProcess(agent headless.Options) (kill func()) {
	settings := runnerSettings{Root: r.root, Wire: r.site.URL, Project: r.project.Dir, Self: r.self(), Agent: agent}
	process := exec.CommandContext(r.t.Context(), os.Args[0])
	process.Env = append(os.Environ(), runnerVariable+"="+string(protocol.Encode(settings)))
	process.Stderr = os.Stderr
	require.NoError(r.t, process.Start())

	return func() {
		require.NoError(r.t, process.Process.Kill())
		_ = process.Wait()
	}
}

// lifeline is a pipe that agents keep open. It returns a function that tells whether all of them are gone.
func (r *rig) lifeline() (areGone func() bool) {
	path := filepath.Join(r.shared.Dir, "lifeline")
	require.NoError(r.t, syscall.Mkfifo(path, 0o600))
	pipe, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = syscall.Close(pipe) })

	return func() bool {
		_, err := syscall.Read(pipe, make([]byte, 1))
		return err == nil // while there is a writer, the error says to try again
	}
}

const keepsLifeline = `exec 3> "$SHARED/lifeline"; `

func (r *rig) activeTasks() []*taskstore.Task {
	tasks, err := taskstore.At(r.membership.Dirs).List()
	require.NoError(r.t, err)
	return tasks
}

func (r *rig) keptTasks() int {
	count, _, err := taskstore.At(r.membership.Dirs).Kept()
	require.NoError(r.t, err)
	return count
}

func TestCtrlCReleasesTheHoldAndTheNextRunTakesTheWorkUpFirst(t *testing.T) {
	r := newRig(t)
	agentsAreGone := r.lifeline()
	id := r.post()
	run := r.start(r.command(keepsLifeline+goesOn), workers(2))
	r.awaitAgent(id)
	require.False(t, agentsAreGone())

	run.stop()
	r.eventually("the agent's end", agentsAreGone)
	assert.Equal(t, id, run.next(work.Released).Task)
	assert.Equal(t, wire.StateOpen, r.task(id).State)
	assert.Empty(t, r.activeTasks())

	r.post(args{"priority": "high"})
	run = r.start(r.command(goesOn))
	assert.Equal(t, id, run.next(work.Reported).Task)
	assert.Contains(t, r.patch(id), "+before")
}

func TestAfterKill9OneWorkerTakesUpTheWorkOfThree(t *testing.T) {
	r := newRig(t)
	agentsAreGone := r.lifeline()
	_, steps := r.plan(nil, step("one"), step("two"))
	ids := append(steps, r.post())
	kill := r.startProcess(r.command(keepsLifeline + goesOn))
	for _, id := range ids {
		r.awaitAgent(id)
	}

	kill()
	r.eventually("the agents' end", agentsAreGone)

	run := r.start(r.command(goesOn))
	for range ids {
		run.next(work.Reported)
	}
	for _, id := range ids {
		assert.Contains(t, r.patch(id), "+before")
		assert.Regexp(t, "earlier (turn|work|attempt)", r.prompt(id, 2))
		assert.Zero(t, r.task(id).Failures)
	}
	run.stop()
	assert.Empty(t, r.activeTasks())
}

func TestAfterKill9AClaimWhoseAnswerNeverArrivedIsFound(t *testing.T) {
	r := newRig(t)
	kill := r.startProcess(r.command(edit))
	r.site.AwaitWaiting(3)
	kill()
	r.site.AwaitWaiting(0)

	// The wire grants each of the dead workers' claims.
	entries, err := filepath.Glob(filepath.Join(r.membership.Dirs.State, "work", "*", "*.json"))
	require.NoError(t, err)
	require.Len(t, entries, 3)
	for _, path := range entries {
		var entry struct {
			home.Format
			Agent, Key string
		}
		_, err := home.Read(path, &entry)
		require.NoError(t, err)
		r.post()
		require.True(t, r.ana.Named(entry.Agent).Call("claim", args{"authors": "ana", "key": entry.Key}).Claimed)
	}

	run := r.start(r.command(edit))
	for range entries {
		run.next(work.Reported)
	}
}

func TestAfterKill9AResultThatWasSentIsNotSentBack(t *testing.T) {
	r := newRig(t)
	_, steps := r.plan(nil, step("one"), step("two"))
	kill := r.startProcess(r.command(goesOn))
	for _, id := range steps {
		r.awaitAgent(id)
	}
	kill()
	for _, id := range steps {
		r.ana.Named(r.task(id).HolderAgent).Call("report", args{"id": id.String(), "result": "Done."})
	}
	r.site.AwaitWaiting(0)

	run := r.start(r.command(edit))
	r.site.AwaitWaiting(1)
	run.stop()
	for _, id := range steps {
		assert.Equal(t, wire.StateSubmitted, r.task(id).State)
	}
	assert.Empty(t, r.activeTasks())
}

func TestASecondRunLeavesALiveRunsTasksAlone(t *testing.T) {
	r := newRig(t)
	id := r.post()
	first := r.start(r.command("await go; " + edit))
	r.awaitAgent(id)

	second := r.start(r.command(edit))
	r.site.AwaitWaiting(1)
	second.stop()

	r.shared.Write("go", "")
	first.next(work.Reported)
	assert.Equal(t, 1, r.task(id).Attempt)
}
