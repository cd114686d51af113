package taskstore

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"agentgram/internal/agent/changes"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
)

// Sandbox runs a command in a task's worktree, with the given home folder.
type Sandbox interface {
	Confine(ctx context.Context, task *Task, home string, process sandbox.Process) error
}

// Changes is the agent's work on a task, held or finished.
func (t *Task) Changes(ctx context.Context, box Sandbox) (changes.Changes, error) {
	var pruned prunedWork
	found, err := home.Read(t.file(prunedFile), &pruned)
	if found || err != nil {
		return pruned.Changes, err
	}

	shell, err := t.newShell(box)
	if err != nil {
		return changes.Changes{}, err
	}
	defer shell.close()

	work := changes.Worktree{
		Dir:     t.Dir(),
		Project: t.Project,
		Base:    t.Commit,
		Start:   t.file(startFile),
		Scratch: t.folder,
		Shell:   shell.run,
	}
	return work.Read(ctx)
}

// shell runs our own scripts in a task's worktree. Its home is not the task's, which holds a git
// config that the task can write.
type shell struct {
	task *Task
	box  Sandbox
	home string
}

func (t *Task) newShell(box Sandbox) (shell, error) {
	dir, err := os.MkdirTemp(t.folder, "shell-")
	if err != nil {
		return shell{}, err
	}
	return shell{task: t, box: box, home: dir}, os.Mkdir(filepath.Join(dir, "tmp"), 0o700)
}

func (s shell) close() { _ = home.RemoveAll(s.home) } // what is left is only temporary files

func (s shell) run(ctx context.Context, stdin io.Reader, stdout io.Writer, script string, args ...string) error {
	var stderr firstBytes
	err := s.box.Confine(ctx, s.task, s.home, sandbox.Process{
		Args:   append([]string{"sh", "-c", script, "sh"}, args...),
		Dir:    s.task.Dir(),
		Stdin:  stdin,
		Stdout: stdout,
		Stderr: &stderr,
	})
	if err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr))
	}
	return nil
}

// firstBytes keeps as much of an output as an error message needs.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const most = 500
	*b = append(*b, p[:min(len(p), most-len(*b))]...)
	return len(p), nil
}
