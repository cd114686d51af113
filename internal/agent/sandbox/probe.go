package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Bait is what a command could reach if the sandbox did not work. It exists for one command.
type Bait struct {
	File    string
	Socket  string
	TCP     string // empty if the network is open
	Process int    // one that runs outside

	cleanup []func() error
}

func layBait(outside string, tcp bool) (*Bait, error) {
	b := &Bait{Process: os.Getpid()}
	if err := b.create(outside, tcp); err != nil {
		b.remove()
		return nil, err
	}
	return b, nil
}

func (b *Bait) create(outside string, tcp bool) error {
	file, err := os.CreateTemp(outside, "probe-")
	if err != nil {
		return err
	}
	b.File = file.Name()
	b.cleanup = append(b.cleanup, file.Close, func() error { return os.Remove(b.File) })

	dir, err := os.MkdirTemp("/tmp", "agentgram-probe-") // A socket's path must be short.
	if err != nil {
		return err
	}
	b.cleanup = append(b.cleanup, func() error { return os.RemoveAll(dir) })

	b.Socket, err = b.listen("unix", filepath.Join(dir, "socket"))
	if err != nil || !tcp {
		return err
	}
	b.TCP, err = b.listen("tcp", "127.0.0.1:0")
	return err
}

func (b *Bait) listen(network, address string) (string, error) {
	listener, err := net.Listen(network, address)
	if err != nil {
		return "", err
	}
	b.cleanup = append(b.cleanup, listener.Close)
	return listener.Addr().String(), nil
}

func (b *Bait) remove() {
	for _, undo := range b.cleanup {
		_ = undo() // What is left is empty and harmless.
	}
}

func (b *Bait) arguments() []string {
	return []string{
		"guard", "probe",
		"--file=" + b.File, "--socket=" + b.Socket, "--tcp=" + b.TCP, "--process=" + strconv.Itoa(b.Process), "--",
	}
}

// Probe runs inside the sandbox. If all the bait is out of reach, the process becomes the command.
func Probe(b Bait, command []string) error {
	if reached := b.reachable(); len(reached) > 0 {
		return fmt.Errorf("the sandbox does not hold, so nothing was run: it allowed %q", reached)
	}

	path, err := exec.LookPath(command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return err
	}
	return syscall.Exec(path, command, os.Environ())
}

func (b Bait) reachable() []string {
	var reached []string
	note := func(what string, allowed bool) {
		if allowed {
			reached = append(reached, what)
		}
	}
	note("a write", canOpen(b.File, os.O_WRONLY))
	note("a read", canOpen(b.File, os.O_RDONLY))
	note("a chmod", os.Chmod(b.File, 0o600) == nil)
	note("a Unix socket", canDial("unix", b.Socket))
	note("a TCP connection", b.TCP != "" && canDial("tcp", b.TCP))
	note("a read of another process's environment", canReadEnvironment(b.Process))
	return reached
}

func canOpen(path string, flag int) bool {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return false
	}
	_ = file.Close()
	return true
}

func canDial(network, address string) bool {
	conn, err := net.DialTimeout(network, address, time.Second)
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}
