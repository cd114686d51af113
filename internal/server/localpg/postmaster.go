package localpg

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// postmaster is what Postgres wrote in postmaster.pid. The zero value stands for a missing file.
// The file outlives a crash, so only the lock on the data directory says that a server is running.
type postmaster struct {
	pid       int
	socketDir string
	ready     bool
}

func (h home) pidFile() string { return filepath.Join(h.data(), "postmaster.pid") }

func (h home) postmaster() postmaster {
	const (
		pidLine       = 0
		socketDirLine = 4
		statusLine    = 7
	)

	// A starting server has not written every line yet. Those stay empty.
	var lines [statusLine + 1]string
	text, _ := os.ReadFile(h.pidFile())
	copy(lines[:], strings.Split(string(text), "\n"))

	pid, _ := strconv.Atoi(lines[pidLine])
	return postmaster{
		pid:       pid,
		socketDir: lines[socketDirLine],
		ready:     strings.TrimSpace(lines[statusLine]) == "ready",
	}
}

// isRunning reports whether any process of Postgres is alive.
func (h home) isRunning() bool { return isLocked(h.data()) }

// signal does nothing unless the server is running, since the id in a stale file is someone else's.
func (h home) signal(signal syscall.Signal) error {
	pid := h.postmaster().pid
	if pid <= 0 || !h.isRunning() {
		return nil
	}
	return syscall.Kill(pid, signal)
}

// stop ends a server that has no users. Its shell has asked it to stop already, unless someone
// killed the shell.
func (h home) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()

	_ = h.signal(syscall.SIGINT) // fails if it has just ended
	if err := waitUntilFree(ctx, h.data()); err != nil {
		return fmt.Errorf("wait for Postgres (process %d) to shut down: %w", h.postmaster().pid, err)
	}
	return nil
}
