//go:build e2e

package run_test

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
)

const seeds = 50

// crash is one seeded run of a small plan, in which one process is killed.
type crash struct {
	*owner
	random *rand.Rand
	file   string
	branch string
}

func TestEveryStepLandsOnceWhateverIsKilled(t *testing.T) {
	t.Parallel()
	victims := []struct {
		name string
		kill func(crash)
	}{
		{"run", crash.killRun},
		{"runner", func(c crash) { c.killPart("work", 9) }},
		{"lander", func(c crash) { c.killPart("land", 5) }},
		{"wire", crash.killWire},
	}

	// Much of a run is waiting, so the victims go side by side, each with a home of its own.
	var lanes sync.WaitGroup
	for lane, victim := range victims {
		lanes.Go(func() {
			t.Run(victim.name, func(t *testing.T) {
				o := newProject(t)
				for seed := lane; seed < seeds; seed += len(victims) {
					t.Run(fmt.Sprint(seed), func(t *testing.T) {
						c := newCrash(&owner{User: o.User, t: t}, seed)
						victim.kill(c)
						c.requireRerunLandsAll()
					})
				}
			})
		})
	}
	lanes.Wait()
}

func newCrash(o *owner, seed int) crash {
	c := crash{owner: o, random: rand.New(rand.NewPCG(uint64(seed), 1))}
	c.file = fmt.Sprintf("plan-%d.md", seed)
	c.branch = fmt.Sprintf("seed-%d/steps", seed)

	o.write(c.file, fmt.Sprintf("# Seed %d\ncheck: test -f README\n", seed)+
		step("left", "none", "DO: echo left > left")+
		step("right", "none", "DO: echo right > right")+
		step("both", "left, right", "DO: cat left right > both"))
	return c
}

func (c crash) run() []string {
	return []string{"run", c.file, "--agents", "2", "--branch", c.branch, "--command", obey}
}

// awaitMoment goes by the output and not by the clock alone, so that the moments cover a run at any speed.
func (c crash) awaitMoment(process *harness.Process, mostLines int) {
	process.Await(fmt.Sprintf(`^(?:.*\n){%d}`, c.random.IntN(mostLines+1)))
	<-time.After(time.Duration(c.random.IntN(150)) * time.Millisecond)
}

const linesOfARun = 20

func (c crash) killRun() {
	run := c.start(c.run()...)
	c.awaitMoment(run, linesOfARun)
	run.Kill()
}

// killPart runs the workers and the lander as two processes. The other one is killed a little later.
func (c crash) killPart(victim string, mostLines int) {
	c.exits(0, "offer", "--wire", "personal")
	plan := find(c.t, `Posted plan (\d+)`, c.exits(0, "plan", "--wire", "personal", c.file))
	parts := map[string]*harness.Process{
		"work": c.start("work", "--wire", "personal", "--plan", plan, "--agents", "2", "--command", obey),
		"land": c.start("land", "--wire", "personal", plan, "--follow", "--branch", c.branch),
	}

	c.awaitMoment(parts[victim], mostLines)
	parts[victim].Kill()
	<-time.After(time.Duration(c.random.IntN(300)) * time.Millisecond)
	for _, part := range parts {
		part.Kill()
	}
}

// killWire leaves the run alone, which must start the wire again and finish.
func (c crash) killWire() {
	c.exits(0, "personal", "start")
	wire := c.wireProcess()

	run := c.start(c.run()...)
	c.awaitMoment(run, linesOfARun)
	require.NoError(c.t, syscall.Kill(wire, syscall.SIGKILL))
	run.Await(`\nBranch: `)
	require.NoError(c.t, run.Wait())
}

// wireProcess asks the kernel who is at the other end of this owner's socket.
func (o *owner) wireProcess() int {
	dir, err := os.Open(o.wireFile("")) // its path may be too long for a socket
	require.NoError(o.t, err)
	defer dir.Close()

	connection, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/socket", dir.Fd())})
	require.NoError(o.t, err)
	defer connection.Close()
	file, err := connection.File()
	require.NoError(o.t, err)
	defer file.Close()

	peer, err := syscall.GetsockoptUcred(int(file.Fd()), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	require.NoError(o.t, err)
	return int(peer.Pid)
}

func (c crash) requireRerunLandsAll() {
	rerun := c.start(c.run()...)
	rerun.Await(`\nBranch: `)
	require.NoError(c.t, rerun.Wait())

	assert.Equal(c.t, c.branch, branchOf(c.t, rerun.Output()))
	assert.Contains(c.t, rerun.Output(), "Steps landed: 3 of 3.")
	assert.ElementsMatch(c.t, []string{"left", "right", "both"}, c.titles(c.branch))
	assert.Equal(c.t, "left\nright", c.git("show", c.branch+":both"))

	others := strings.TrimSuffix(c.branch, "steps") + "*"
	assert.Equal(c.t, c.branch, c.git("branch", "--list", "--format=%(refname:short)", others))
}
