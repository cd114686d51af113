package personal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"agentgram/internal/agent/git"
)

const (
	startLock = "start.lock" // held by the one command that is starting the wire
	serveLock = "serve.lock" // held by the wire for as long as it lives

	pollPeriod = 20 * time.Millisecond

	// startLimit leaves time to fetch Postgres on a machine that has none.
	startLimit = 10 * time.Minute
)

// Origin is what requests through Transport are addressed to. The name leads nowhere on any network.
const Origin = "http://personal.invalid"

// Transport sends every request to the wire, and starts it whenever it is not running.
func (w Wire) Transport() *http.Transport {
	return &http.Transport{
		IdleConnTimeout: time.Minute,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			connection, err := w.dial(ctx)
			if err == nil {
				return connection, nil
			}
			if err := w.Start(ctx); err != nil {
				return nil, err
			}
			return w.dial(ctx)
		},
	}
}

// Start returns once the wire answers. It runs this program as a process of its own, which outlives the caller.
func (w Wire) Start(ctx context.Context) error {
	if w.answers(ctx) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()

	if err := w.start(ctx); err != nil {
		return fmt.Errorf("start the personal wire in %s: %w", w.Dir, err)
	}
	return nil
}

func (w Wire) start(ctx context.Context) error {
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(w.File(startLock))
	if _, err := lock.TryLockContext(ctx, pollPeriod); err != nil {
		return err
	}
	defer lock.Close()

	if w.answers(ctx) {
		return nil
	}
	exited, err := w.spawn()
	if err != nil {
		return err
	}

	for !w.answers(ctx) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-exited:
			if w.answers(ctx) { // one that was started by hand came first
				return nil
			}
			return fmt.Errorf("it ended at once: %s", w.logTail())
		case <-time.After(pollPeriod):
		}
	}
	return nil
}

// detachScript runs a command that is no descendant of its starter, and closes descriptor 3 when it has ended.
// Agent clients and the bridge end a command with all its descendants, and others may be using the wire by then.
const detachScript = `("$@" 3>&-; exit) &`

func (w Wire) spawn() (exited <-chan struct{}, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(w.LogFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	lifeline, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()

	command := exec.Command("/bin/sh", "-c", detachScript, "sh", self, Name, "serve")
	command.ExtraFiles = []*os.File{theirs}
	command.Dir = "/"
	command.Env = git.Environ()
	command.Stdout = log
	command.Stderr = log
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C and a closed terminal leave it running
	if err := command.Run(); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}

	result := make(chan struct{})
	go func() {
		defer close(result)
		defer lifeline.Close()
		_, _ = io.Copy(io.Discard, lifeline)
	}()
	return result, nil
}

func (w Wire) logTail() string {
	const most = 2000

	text, err := os.ReadFile(w.LogFile())
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(text[max(0, len(text)-most):]))
}

// Stop returns once the wire and its Postgres have ended. The wire watches its socket, and ends when that is gone.
func (w Wire) Stop(ctx context.Context) error {
	lock := flock.New(w.File(serveLock))
	defer lock.Close()

	for {
		isFree, err := lock.TryLock()
		if isFree || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}

		// A wire that is still starting has no socket yet, so this is repeated.
		if err := os.Remove(w.File(socketFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollPeriod):
		return nil
	}
}
