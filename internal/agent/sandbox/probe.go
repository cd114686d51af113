package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// Bait is what a command could reach if the sandbox did not work. It exists for one command.
type Bait struct {
	File   string
	Socket string
	TCP    string // empty if the network is open

	cleanup []func() error
}

func layBait(outside string, tcp bool) (_ *Bait, err error) {
	b := &Bait{}
	defer func() {
		if err != nil {
			b.remove()
		}
	}()
	file, err := os.CreateTemp(outside, "probe-")
	if err != nil {
		return nil, err
	}
	b.File, b.cleanup = file.Name(), append(b.cleanup, file.Close, func() error { return os.Remove(file.Name()) })

	dir, err := os.MkdirTemp("/tmp", "agentgram-probe-") // a socket's path must be short
	if err != nil {
		return nil, err
	}
	b.cleanup = append(b.cleanup, func() error { return os.RemoveAll(dir) })
	if b.Socket, err = b.listen("unix", filepath.Join(dir, "socket")); err == nil && tcp {
		b.TCP, err = b.listen("tcp", "127.0.0.1:0")
	}
	return b, err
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
		_ = undo() // what is left is empty and harmless
	}
}

func (b *Bait) arguments() []string {
	return []string{"guard", "probe", "--file=" + b.File, "--socket=" + b.Socket, "--tcp=" + b.TCP, "--"}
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

func (b Bait) reachable() (reached []string) {
	try := func(what string, err error) {
		if err == nil {
			reached = append(reached, what)
		}
	}
	open := func(flag int) error {
		file, err := os.OpenFile(b.File, flag, 0)
		if err == nil {
			_ = file.Close()
		}
		return err
	}
	dial := func(network, address string) error {
		conn, err := net.DialTimeout(network, address, time.Second)
		if err == nil {
			_ = conn.Close()
		}
		return err
	}
	try("a write", open(os.O_WRONLY))
	try("a read", open(os.O_RDONLY))
	try("a chmod", os.Chmod(b.File, 0o600))
	try("a Unix socket", dial("unix", b.Socket))
	if b.TCP != "" {
		try("a TCP connection", dial("tcp", b.TCP))
	}
	return reached
}
