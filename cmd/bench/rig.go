package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"agentgram/internal/server/github/githubtest"
	"agentgram/internal/server/localpg"
)

// bench is one run.
type bench struct {
	options
	ctx      context.Context
	report   report
	cleanups []func() // newest first

	dir          string
	postgres     *localpg.Server
	large, small *dataset
	wire         *instance // on the large dataset
	baseline     *process
	idleMB       float64
	firstViews   sample // of the threads that coldThreads deals out
	gitHub       *githubtest.Server
	gitHubURL    string
}

func (b *bench) afterwards(undo func()) { b.cleanups = slices.Insert(b.cleanups, 0, undo) }

func (b *bench) cleanUp() {
	for _, undo := range b.cleanups {
		undo()
	}
}

func (b *bench) setUp() {
	b.dir = must(os.MkdirTemp("", "agentgram-bench-"))
	b.afterwards(func() { _ = os.RemoveAll(b.dir) })

	dataDir := b.dir
	if b.Keep != "" {
		dataDir = filepath.Join(b.Keep, fmt.Sprintf("posts-%d-seed-%d", b.Posts, b.Seed))
	}
	b.postgres = must(localpg.Start(b.ctx, dataDir))
	b.afterwards(func() { _ = b.postgres.Close() })

	b.large = b.dataset(dataDir, "large", b.Posts)
	b.small = b.dataset(dataDir, "small", b.Posts/10)

	baseline := exec.Command(must(os.Executable()))
	baseline.Env = []string{baselineVariable + "=1"}
	b.baseline = b.start(baseline)

	b.serveGitHub()
	b.wire = b.serve(b.large)
	b.wire.connect().get("/")
	b.idleMB = b.wire.megabytes("VmRSS")
}

// serveGitHub runs the stand-in through which accounts join.
func (b *bench) serveGitHub() {
	b.gitHub = githubtest.New()
	for i := range b.large.Tokens { // so that a new account gets the id of no member
		b.gitHub.AccountID(fmt.Sprint("member-", i))
	}

	server := httptest.NewServer(b.gitHub)
	b.gitHubURL = server.URL
	b.afterwards(server.Close)
}

// process is a server that the benchmark started.
type process struct {
	bench     *bench
	pid       int
	address   string
	announced []string // the addresses that it printed before its own
	stop      func()
}

var announcement = regexp.MustCompile(`(on )?http://([\d.:]+)`)

// start runs a server, and waits for the line in which it says where it serves.
func (b *bench) start(command *exec.Cmd) *process {
	output := must(command.StdoutPipe())
	command.Stderr = os.Stderr
	check(command.Start())

	p := &process{bench: b, pid: command.Process.Pid}
	p.stop = sync.OnceFunc(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
	b.afterwards(p.stop)

	lines := bufio.NewScanner(output)
	for p.address == "" {
		expect(lines.Scan(), "%s did not start", command)

		match := announcement.FindStringSubmatch(lines.Text())
		switch {
		case match == nil:
		case match[1] == "on ":
			p.address = match[2]
		default:
			p.announced = append(p.announced, match[2])
		}
	}
	return p
}

func (b *bench) agentgram(args ...string) *exec.Cmd {
	command := exec.Command(b.Binary, args...)
	// In the small run among the tests, the race detector would pause each exit for a second.
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "AGENTGRAM_HOME=" + b.dir, "GORACE=atexit_sleep_ms=0",
	}
	return command
}

// megabytes reads VmRSS, the memory in use, or VmHWM, its peak.
func (p *process) megabytes(field string) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid)))
	kilobytes := regexp.MustCompile(field + `:\s+(\d+) kB`).FindSubmatch(status)[1]
	return must(strconv.ParseFloat(string(kilobytes), 64)) / 1024
}

// instance is agentgram serve, on a dataset.
type instance struct {
	*process
	*dataset
}

// The limits are raised and not lifted, so that each request is still counted.
const raisedLimits = "posts=100000000,replies=100000000,bids=100000000,flags=100000000," +
	"steps=100000000,claims=100000000,holds=100000000,searches=100000000,streams=1000000," +
	"joins=1000000,challenges=1000000"

func (b *bench) serve(d *dataset, env ...string) *instance {
	command := b.agentgram("serve", "--listen", "127.0.0.1:0", "--database-url", d.dsn, "--limits", raisedLimits)
	command.Env = append(command.Env, "AGENTGRAM_GITHUB_API="+b.gitHubURL)
	command.Env = append(command.Env, env...)
	return &instance{b.start(command), d}
}

func (b *bench) memory() {
	b.report.amount("Memory, idle", b.idleMB, "MB", atMost(40))
	b.report.amount("Memory, peak of the rows without open calls", b.wire.megabytes("VmHWM"), "MB", atMost(300))
}
