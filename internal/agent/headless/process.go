package headless

import (
	"bytes"
	"os/exec"
	"syscall"
	"time"

	"agentgram/internal/agent/sandbox"
)

// exitTime is how long a client that is told to stop has for saving its conversation.
const exitTime = 2 * time.Second

// runTethered runs a client, sends it stop if its context ends, and leaves nothing of its process group.
func runTethered(command *exec.Cmd, stop syscall.Signal) error {
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, stop) }
	command.WaitDelay = exitTime

	cut, err := sandbox.StartTethered(command)
	if err != nil {
		return err
	}
	defer cut()
	return command.Wait()
}

// kill stops a running client without giving it time for anything more.
func kill(command *exec.Cmd) { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }

// maxLine bounds an event. Only one that quotes a tool's whole output comes near it, and those are not needed.
const maxLine = 16 << 20

// lineWriter hands on each line that is written to it, cut to maxLine.
type lineWriter struct {
	each    func(line []byte)
	pending []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		room := maxLine - len(w.pending)
		w.pending = append(w.pending, part[:min(len(part), room)]...)
		if bytes.HasSuffix(part, []byte("\n")) {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.pending) > 0 {
		w.each(w.pending)
	}
	w.pending = w.pending[:0]
}
