//go:build e2e

package work_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/git/gittest"
	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/work"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/clock"
	"agentgram/internal/protocol"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
	"agentgram/internal/wire"
)

func TestMain(m *testing.M) {
	if settings := os.Getenv(runnerVariable); settings != "" {
		runUntilKilled(settings)
	}

	bin, _ := os.MkdirTemp("", "clients")
	defer os.RemoveAll(bin)
	_ = os.WriteFile(filepath.Join(bin, "claude"), []byte(standInClaude), 0o755)
	_ = os.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	_ = os.Setenv("CLAUDE_CONFIG_DIR", bin)
	pgtest.Main(m)
}

type args = wiretest.Args

const (
	repoName = "github.com/ana/shop"

	// withoutProbe stands in for the agentgram program, which is the first thing to run in the real sandbox.
	withoutProbe = "#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"\n"

	// prelude numbers an agent's turns on a task, and keeps each prompt. await blocks until the test says so.
	prelude = `task=$(basename "$PWD" | tr -dc 0-9)
turn=$(($(cat "$SHARED/turns-$task" 2>/dev/null || echo 0) + 1))
cat > "$SHARED/prompt-$task-$turn"; echo $turn > "$SHARED/turns-$task"
await() { : > "$SHARED/waiting-$task-$turn"; until [ -e "$SHARED/$1" ]; do sleep 0.05; done; }
`
)

// rig is ana's machine and a real wire. Its agents are shell scripts, which share one folder with the test.
type rig struct {
	t          *testing.T
	site       *wiretest.Wire
	ana        *wiretest.Client
	membership *client.Membership
	root       string
	project    gittest.Repo
	shared     gittest.Repo
	clock      clock.Clock
}

// newRig commits the files, given as name, text, name, text…
func newRig(t *testing.T, files ...string) *rig {
	t.Parallel()
	return buildRig(t, unlimited(), files...)
}

func unlimited() wiretest.Options { return wiretest.Options{Limits: "off"} }

func buildRig(t *testing.T, options wiretest.Options, files ...string) *rig {
	r := &rig{t: t, site: wiretest.New(t, options), clock: clock.Movable(), root: realTempDir(t)}
	r.ana = r.site.Join("ana")
	r.shared = gittest.At(t, realTempDir(t))
	r.project = gittest.New(t, append(files, "a.txt", "old\n")...)
	r.setSandbox(withoutProbe)

	var err error
	r.membership, err = client.Open(home.At(r.root), r.site.URL)
	require.NoError(t, err)
	t.Cleanup(r.membership.Close)
	require.NoError(t, r.membership.Keep("ana", r.ana.Token))
	require.NoError(
		t,
		home.Write(confine.ConfigPath(r.membership.Dirs), &confine.Config{Write: []string{r.shared.Dir}}),
	)

	offer, err := worktree.NewOffer(t.Context(), r.project.Dir)
	require.NoError(t, err)
	offer.Name = repoName
	require.NoError(t, worktree.ChangeOffers(r.membership.OffersFile(), func(offers *worktree.Offers) error {
		offers.Add(offer)
		return nil
	}))
	return r
}

func realTempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

func (r *rig) self() string { return filepath.Join(r.root, "agentgram") }

// setSandbox replaces the file whole, since a program cannot be started while it is open for writing.
func (r *rig) setSandbox(script string) {
	require.NoError(r.t, os.WriteFile(r.self()+".new", []byte(script), 0o755))
	require.NoError(r.t, os.Rename(r.self()+".new", r.self()))
}

func (r *rig) post(more ...args) wire.ID { return r.postAs(r.ana, more...) }

func (r *rig) postAs(author *wiretest.Client, more ...args) wire.ID {
	return r.id(author.Post("tasks", "Task "+rand.Text(), more...))
}

func (r *rig) id(text string) wire.ID {
	id, err := wire.ParseID(text)
	require.NoError(r.t, err)
	return id
}

// plan posts a plan for the project, and returns its id and those of its steps.
func (r *rig) plan(more args, steps ...args) (wire.ID, []wire.ID) {
	plan := args{"title": "The plan", "body": "What every step should know.", "steps": steps}
	plan["repo"] = repoName
	plan["base"] = r.project.Git("rev-parse", "HEAD")
	maps.Copy(plan, more)
	id := r.id(r.ana.Call("plan", plan).ID)

	var ids []wire.ID
	for _, line := range r.thread(id).Steps {
		ids = append(ids, line.ID)
	}
	return id, ids
}

func step(name string, more ...args) args {
	s := args{"name": name, "title": "Do " + name, "body": "All about " + name + "."}
	for _, m := range more {
		maps.Copy(s, m)
	}
	return s
}

func (r *rig) thread(id wire.ID) protocol.ThreadResult {
	thread, err := protocol.ThreadTool.Call(r.t.Context(), r.membership, protocol.ThreadArgs{ID: id, MaxChars: 40000})
	require.NoError(r.t, err)
	return thread
}

func (r *rig) task(id wire.ID) *protocol.Task { return r.thread(id).Post.Task }

// lastPost is the text of a task's latest result or reply.
func (r *rig) lastPost(id wire.ID) string {
	replies := r.thread(id).Replies
	require.NotEmpty(r.t, replies)
	return string(replies[len(replies)-1].Content)
}

func (r *rig) patch(id wire.ID) string {
	_, patch := r.site.Get(r.task(id).Result.Path() + "/patch")
	return patch
}

func (r *rig) prompt(id wire.ID, turn int) string {
	return r.shared.Read(fmt.Sprintf("prompt-%s-%d", id, turn))
}

func (r *rig) turns(id wire.ID) string {
	return strings.TrimSpace(r.shared.Read("turns-" + id.String()))
}

// awaitAgent returns once a task's first turn has called await.
func (r *rig) awaitAgent(id wire.ID) {
	r.t.Helper()
	r.eventually("the agent", func() bool {
		_, err := os.Stat(filepath.Join(r.shared.Dir, fmt.Sprintf("waiting-%s-1", id)))
		return err == nil
	})
}

func (r *rig) eventually(what string, condition func() bool) {
	r.t.Helper()
	require.Eventually(r.t, condition, time.Minute, 10*time.Millisecond, "waiting for %s", what)
}

func (r *rig) command(script string) headless.Options {
	return headless.Options{Command: prelude + script, Env: []string{"SHARED=" + r.shared.Dir}}
}

func newRunner(m *client.Membership, project, self string, options headless.Options) (work.Runner, error) {
	options.Dirs = m.Dirs
	options.Self = self
	program, err := headless.New(options)
	if err != nil {
		return work.Runner{}, err
	}

	sandbox := confine.Runner{Dirs: m.Dirs, Self: self}
	agent, err := work.NewHeadless(program, sandbox, work.Limits{})
	return work.Runner{Membership: m, Project: project, Sandbox: sandbox, Agent: agent, Workers: 1}, err
}

// run is a runner at work.
type run struct {
	*rig
	cancel  context.CancelFunc
	done    chan struct{}
	summary work.Summary
	err     error

	mu     sync.Mutex
	events []work.Event
	taken  map[work.Kind]int
}

// start runs one worker, unless a change says otherwise.
func (r *rig) start(options headless.Options, changes ...func(*work.Runner)) *run {
	runner, err := newRunner(r.membership, r.project.Dir, r.self(), options)
	require.NoError(r.t, err)

	ctx, cancel := context.WithCancel(r.t.Context())
	started := &run{rig: r, cancel: cancel, done: make(chan struct{}), taken: map[work.Kind]int{}}
	runner.Clock = r.clock
	runner.Progress = func(event work.Event) {
		r.t.Log(event.Worker, event.Kind, event.Task, event.Text)
		started.mu.Lock()
		defer started.mu.Unlock()
		started.events = append(started.events, event)
	}
	for _, change := range changes {
		change(&runner)
	}

	go func() {
		defer close(started.done)
		started.summary, started.err = runner.Run(ctx)
	}()
	r.t.Cleanup(func() { <-started.done })
	return started
}

func workers(n int) func(*work.Runner) { return func(r *work.Runner) { r.Workers = n } }

func filter(f work.Filter) func(*work.Runner) { return func(r *work.Runner) { r.Filter = f } }

func limits(l work.Limits) func(*work.Runner) { return func(r *work.Runner) { r.Limits = l } }

func (r *run) all(kind work.Kind) []work.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.events), func(e work.Event) bool { return e.Kind != kind })
}

// next waits for the next event of a kind.
func (r *run) next(kind work.Kind) work.Event {
	r.t.Helper()
	return r.nextWhileTimePasses(kind, 0)
}

// nextWhileTimePasses moves the runner's clock in steps until the event has come.
func (r *run) nextWhileTimePasses(kind work.Kind, step time.Duration) work.Event {
	r.t.Helper()
	r.eventually("an event: "+kind.String(), func() bool {
		hasCome := len(r.all(kind)) > r.taken[kind]
		if !hasCome {
			r.clock.Advance(step)
		}
		return hasCome
	})
	r.taken[kind]++
	return r.all(kind)[r.taken[kind]-1]
}

// wait is for a run that ends by itself.
func (r *run) wait() (work.Summary, error) {
	r.t.Helper()
	select {
	case <-r.done:
	case <-time.After(time.Minute):
		r.t.Fatal("the run has not ended")
	}
	return r.summary, r.err
}

func (r *run) finish() work.Summary {
	r.t.Helper()
	summary, err := r.wait()
	require.NoError(r.t, err)
	return summary
}

// stop is Ctrl-C.
func (r *run) stop() {
	r.t.Helper()
	r.cancel()
	r.finish()
}
