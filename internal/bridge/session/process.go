package session

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/coder/acp-go-sdk"
)

const (
	exitGrace  = 3 * time.Second
	stderrKept = 600
)

// process is a running agent with one conversation open.
type process struct {
	conn   *acp.ClientSideConnection
	client client
	can    acp.AgentCapabilities
	// conversation is the agent's id for it.
	conversation string

	pid    int
	stdin  io.Closer
	stderr tail
	exited chan struct{}
}

func spawn(launch Launch) (*process, error) {
	p := &process{exited: make(chan struct{})}
	p.client.approved = launch.Approved
	command := launch.Command
	command.Stderr = &p.stderr
	command.SysProcAttr, command.WaitDelay = attributes(), 100*time.Millisecond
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
	command.Stdout = childOut

	started := make(chan error)
	go func() {
		// The child dies with the thread that started it, so that thread has to stay.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		if started <- err; err != nil {
			stdout.Close()
			return
		}
		_ = command.Wait()
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = stdout.SetReadDeadline(time.Now().Add(time.Second))
		launch.Close()
		close(p.exited)
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start the agent: %w", err)
	}
	p.pid, p.stdin = command.Process.Pid, stdin
	p.conn = acp.NewClientSideConnection(&p.client, stdin, stdout)
	p.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		<-p.conn.Done()
		stdout.Close()
	}()
	return p, nil
}

func (p *process) dead() bool {
	select {
	case <-p.conn.Done():
		return true
	case <-p.exited:
		return true
	default:
		return false
	}
}

// close gives the agent a moment to save its conversation, then ends its whole process group.
func (p *process) close() {
	p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
		<-p.exited
	}
}

// explain adds the last words of an agent that has died to the error that its death caused.
func (p *process) explain(err error) error {
	if err == nil || !p.dead() {
		return err
	}
	p.close()
	if words := p.stderr.String(); words != "" {
		return fmt.Errorf("the agent exited, saying: %s", words)
	}
	return fmt.Errorf("the agent exited: %w", err)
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
