package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// handoverFD is the descriptor on which a sandboxed process hands its listener to the Outlet.
const handoverFD = 3

// Outlet is an agent's only way out of its sandbox: one loopback port, served from outside.
type Outlet struct {
	listener net.Listener
	server   http.Server
	serving  sync.WaitGroup
	cleanup  []func()
}

// OpenOutlet serves handler until Close. Other programs on this machine can reach it too, so the
// handler has to check who is calling.
func OpenOutlet(handler http.Handler) (*Outlet, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}

	o := &Outlet{listener: listener}
	o.server.Handler = handler
	o.server.ReadHeaderTimeout = 10 * time.Second
	o.serving.Go(func() { _ = o.server.Serve(listener) })
	return o, nil
}

// URL is the outlet's address, which is the same inside the sandbox and outside.
func (o *Outlet) URL() string { return "http://" + o.listener.Addr().String() }

// Close stops serving and removes what the sandbox needed.
func (o *Outlet) Close() {
	_ = o.server.Close()
	for _, undo := range o.cleanup {
		undo()
	}
	o.serving.Wait()
}

// awaitListener returns the socket on which ExecWithOutlet sends its listener. A sandbox on Linux
// has a loopback of its own, so only a process inside can open the port there.
func (o *Outlet) awaitListener() (*os.File, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}

	outer := os.NewFile(uintptr(pair[0]), "outer")
	inner := os.NewFile(uintptr(pair[1]), "inner")
	defer outer.Close()
	o.cleanup = append(o.cleanup, func() { _ = inner.Close() })

	conn, err := net.FileConn(outer)
	if err != nil {
		return nil, err
	}
	o.cleanup = append(o.cleanup, func() { _ = conn.Close() })

	o.serving.Go(func() {
		listener, err := receiveListener(conn.(*net.UnixConn))
		if err == nil {
			_ = o.server.Serve(listener)
		}
	})
	return inner, nil
}

func receiveListener(conn *net.UnixConn) (net.Listener, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	_, length, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}

	messages, err := syscall.ParseSocketControlMessage(control[:length])
	if err != nil || len(messages) == 0 {
		return nil, errors.New("the sandbox sent no listener")
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}

	file := os.NewFile(uintptr(descriptors[0]), "outlet")
	defer file.Close()
	return net.FileListener(file)
}

// ExecWithOutlet runs inside the sandbox. It opens the outlet's address there, hands the listener
// to the Outlet, and becomes the command.
func ExecWithOutlet(address string, command []string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer file.Close()

	rights := syscall.UnixRights(int(file.Fd()))
	if err := syscall.Sendmsg(handoverFD, []byte{0}, rights, nil, 0); err != nil {
		return fmt.Errorf("hand over the outlet: %w", err)
	}
	syscall.CloseOnExec(handoverFD)

	path, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, command, os.Environ())
}
