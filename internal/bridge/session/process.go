package session

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// These waits are for a real process, so they do not follow the bridge's clock.
const (
	// exitGrace is an agent's time to save its conversation once its input has closed.
	exitGrace = 3 * time.Second
	// drainTime is how long output is still read after an exit. A child may keep the pipe open.
	drainTime = time.Second
)

// stderrKept is how many bytes of an agent's last words go into an error.
const stderrKept = 600

// process is a running command, with all that it starts.
type process struct {
	stdin  io.WriteCloser
	stdout *os.File
	stderr tail
	exited chan struct{}
	// family is as it was last seen, since a command can no longer be traced once its parent has exited.
	family atomic.Pointer[family]
}

// startProcess calls cleanup when the process has exited, unless it returns an error.
func startProcess(command *exec.Cmd, cleanup func()) (*process, error) {
	stdin, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	// A pipe of our own, since Wait would close the command's before its last lines were read.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOut.Close()

	p := &process{stdin: stdin, stdout: stdout, exited: make(chan struct{})}
	command.Stdout = childOut
	command.Stderr = &p.stderr
	command.SysProcAttr = attributes()
	command.WaitDelay = 100 * time.Millisecond

	started := make(chan error)
	go p.run(command, started, cleanup)
	if err := <-started; err != nil {
		stdout.Close()
		return nil, err
	}
	return p, nil
}

func (p *process) run(command *exec.Cmd, started chan<- error, cleanup func()) {
	// The child dies with the thread that started it, so that thread has to stay.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if err := command.Start(); err != nil {
		started <- err
		return
	}
	p.family.Store(&family{command.Process.Pid})
	started <- nil

	_ = command.Wait()
	p.family.Load().kill()
	_ = p.stdout.SetReadDeadline(time.Now().Add(drainTime))
	cleanup()
	close(p.exited)
}

// closeInput asks the process to exit.
func (p *process) closeInput() {
	select {
	case <-p.exited:
	default:
		p.family.Store(new(p.family.Load().grown()))
	}
	p.stdin.Close()
}

// stop asks the process to exit, and ends it if it does not.
func (p *process) stop() {
	p.closeInput()

	select {
	case <-p.exited:
	case <-time.After(exitGrace):
		p.family.Load().kill()
		<-p.exited
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(0, len(t.kept)-stderrKept):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()

	return strings.ToValidUTF8(strings.TrimSpace(string(t.kept)), "")
}
