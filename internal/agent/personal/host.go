package personal

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrRunning means that another process serves the wire.
var ErrRunning = errors.New("the personal wire is running already")

// Host is the right to serve the wire, which one process has at a time.
type Host struct {
	Wire
	lock     *flock.Flock
	requests chan struct{}
}

// Host waits for a wire that is stopping, or that is starting and may yet fail.
func (w Wire) Host(ctx context.Context) (*Host, error) {
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return nil, err
	}

	lock := flock.New(w.File(serveLock))
	for {
		isOurs, err := lock.TryLock()
		switch {
		case err != nil:
			return nil, err
		case isOurs:
			return &Host{Wire: w, lock: lock, requests: make(chan struct{}, 1)}, nil
		case w.answers(ctx):
			return nil, ErrRunning
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

// Close lets another process serve the wire.
func (h *Host) Close() error { return h.lock.Close() }

// ListenForBrowsers takes the port that the wire had last time. If some other program has it, the wire moves.
func (h *Host) ListenForBrowsers() (net.Listener, error) {
	pages, err := h.Pages()
	if err != nil {
		return nil, err
	}

	listener, err := net.Listen("tcp", pages.Address())
	if err != nil {
		listener, err = net.Listen("tcp", Pages{}.Address())
	}
	if err != nil {
		return nil, err
	}

	pages.Port = listener.Addr().(*net.TCPAddr).Port
	if err := h.KeepPages(pages); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// ListenForCommands comes last, since commands take a socket that answers for a wire that is ready.
func (h *Host) ListenForCommands() (net.Listener, error) {
	if err := os.Remove(h.File(socketFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	path, done, err := h.shortSocketPath()
	if err != nil {
		return nil, err
	}
	defer done()

	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // the path may be a link that is gone by then
	return loopbackListener{listener}, nil
}

// NoteRequest puts off the end of an idle wire.
func (h *Host) NoteRequest() {
	select {
	case h.requests <- struct{}{}:
	default:
	}
}

// AwaitEnd returns when no request has come for that long, when the socket is removed, or when ctx ends.
func (h *Host) AwaitEnd(ctx context.Context, idle time.Duration) {
	unused := time.NewTimer(idle)
	defer unused.Stop()
	look := time.NewTicker(50 * time.Millisecond) // `personal stop` waits this long
	defer look.Stop()

	for {
		select {
		case <-ctx.Done():
			return
		case <-unused.C:
			return
		case <-h.requests:
			unused.Reset(idle)
		case <-look.C:
			if _, err := os.Lstat(h.File(socketFile)); err != nil {
				return
			}
		}
	}
}

// loopbackListener gives its peers an address, since the server counts and logs by address.
type loopbackListener struct{ net.Listener }

func (l loopbackListener) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return loopbackConn{connection}, nil
}

type loopbackConn struct{ net.Conn }

func (loopbackConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
