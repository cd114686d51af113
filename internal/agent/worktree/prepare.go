package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/sandbox"
)

const prepareTimeout = 5 * time.Minute

// prepare runs the owner's command on the owner's code, before any task has touched it. It then
// undoes two things that package managers do: point git at hooks among the writable files, and
// hard-link files to a store that other projects share.
func (c *Clone) prepare(ctx context.Context) error {
	configPath := filepath.Join(c.Dir, ".git", "config")
	config, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}

	c.Unprepared = runShell(ctx, c.Dir, c.offer.Prepare)

	return errors.Join(os.WriteFile(configPath, config, 0o644), filepath.WalkDir(c.Dir, copyIfLinked))
}

// runShell also ends what the command leaves running, even if this process is killed. Whatever that wrote
// later would pass for the agent's work.
func runShell(ctx context.Context, dir, line string) error {
	ctx, cancel := context.WithTimeout(ctx, prepareTimeout)
	defer cancel()

	var output strings.Builder
	command := exec.CommandContext(ctx, "sh", "-c", line)
	command.Dir = dir
	command.Env = git.Environ()
	command.Stdout = &output
	command.Stderr = &output
	command.WaitDelay = time.Second
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	cut, err := sandbox.StartTethered(command)
	if err != nil {
		return err
	}

	err = command.Wait()
	cut()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(output.String()))
	}
	return nil
}

// copyIfLinked replaces a file that has other hard links with a copy of its own.
func copyIfLinked(path string, entry fs.DirEntry, err error) error {
	if err != nil || !entry.Type().IsRegular() {
		return err
	}
	info, err := entry.Info()
	if err != nil || info.Sys().(*syscall.Stat_t).Nlink == 1 {
		return err
	}

	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return os.WriteFile(path, content, info.Mode())
}
