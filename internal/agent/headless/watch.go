package headless

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"

	"agentgram/internal/agent/guard"
)

// Why we stop a client.
var (
	errSilent   = errors.New("went silent")
	errLingered = errors.New("stayed after its final event")
)

// ending is how one process of a client ended.
type ending struct {
	report
	stderr string
	exit   error // errSilent, errLingered or the process's own
}

// watcher follows one process of a client.
type watcher struct {
	client  *client
	turn    Turn
	command *exec.Cmd
	// events has a value for each line of output: whether the final event has come.
	events chan bool

	report    report
	checked   bool // that the hook has run
	unguarded bool
}

func (w *watcher) watch(ctx context.Context, stop context.CancelCauseFunc, log *transcript) ending {
	var stderr tail
	lines := &lineWriter{each: w.read}
	w.command.Stdout = io.MultiWriter(log, lines)
	w.command.Stderr = io.MultiWriter(log, &stderr)

	var exit error
	go func() {
		defer close(w.events)
		exit = runTethered(w.command, w.client.dialect.stopSignal())
		lines.flush()
	}()
	w.stopIfStuck(stop)

	if ctx.Err() != nil {
		exit = context.Cause(ctx)
	}
	return ending{report: w.report, stderr: stderr.String(), exit: exit}
}

func (w *watcher) read(line []byte) {
	w.report.activity = ""
	w.client.dialect.read(line, &w.report)

	if w.report.pastHook && !w.checked {
		record, _ := guard.Conversations{Dirs: w.client.Dirs}.Get(w.report.conversation) // Unread is unproven.
		w.checked = true
		w.unguarded = record == nil
		if w.unguarded {
			kill(w.command)
		}
	}

	if w.report.activity != "" && w.turn.Progress != nil {
		w.turn.Progress(oneLine(w.report.activity, 120))
	}
	w.events <- w.report.final
}

// stopIfStuck returns when the client has exited. Its timers do not count time asleep.
func (w *watcher) stopIfStuck(stop context.CancelCauseFunc) {
	isFinal := false
	limit := max(w.client.Silence, startTimeout)

	for {
		seen := w.turn.Task.Seen()

		select {
		case final, running := <-w.events:
			if !running {
				return
			}
			isFinal = final
			limit = w.client.Silence
			if isFinal {
				limit = w.client.Linger
			}
		case <-time.After(limit):
			// A client prints nothing during a long command, which touches the task.
			if isFinal {
				stop(errLingered)
			} else if w.turn.Task.Seen().Equal(seen) {
				stop(errSilent)
			}
		}
	}
}
