// Package git runs git in a repository that can be trusted: the owner's, or a clone that no task
// has touched yet.
package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Repo is where and how git runs.
type Repo struct {
	Dir   string
	Env   []string // added to the process's own
	Stdin string

	settings []string // as git's arguments
}

// Isolated is a repository in which git ignores the user's own settings. Those could name filters
// for a checkout to run, or change what a diff looks like.
func Isolated(dir string) Repo {
	env := append(Member{Handle: "agentgram"}.Identity(),
		"GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_COUNT=0",
		"GIT_CONFIG_PARAMETERS=",
		"GIT_ATTR_NOSYSTEM=1",
		"GIT_DIFF_OPTS=",
		"XDG_CONFIG_HOME="+os.DevNull, // where git also looks for attributes and ignore rules
	)
	return Repo{Dir: dir, Env: env}
}

// WithEnv returns the repository with more variables set.
func (r Repo) WithEnv(variables ...string) Repo {
	r.Env = slices.Concat(r.Env, variables)
	return r
}

// WithConfig returns the repository with settings of the form name=value.
func (r Repo) WithConfig(settings ...string) Repo {
	for _, setting := range settings {
		r.settings = slices.Concat(r.settings, []string{"-c", setting})
	}
	return r
}

// WithStdin returns the repository with this input for its commands.
func (r Repo) WithStdin(input string) Repo {
	r.Stdin = input
	return r
}

// Run returns git's output without its final newline. No hook runs and no password is asked for.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	var output strings.Builder
	if err := r.Stream(ctx, strings.NewReader(r.Stdin), &output, args...); err != nil {
		return "", err
	}
	return strings.TrimSuffix(output.String(), "\n"), nil
}

// Stream is Run for input and output that may be large.
func (r Repo) Stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr strings.Builder
	settings := r.WithConfig("core.hooksPath=" + os.DevNull).settings
	command := exec.CommandContext(ctx, "git", slices.Concat(settings, args)...)
	command.Dir = r.Dir
	command.Env = slices.Concat(Environ(), []string{"GIT_TERMINAL_PROMPT=0"}, r.Env)
	command.Stdin = stdin
	command.Stdout = stdout
	command.Stderr = &stderr

	// Without a terminal, ssh fails instead of asking for a passphrase that nobody is there to give.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	command.WaitDelay = time.Second

	// A shared ssh connection can keep git's output open after git has succeeded.
	if err := command.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("git %s: %w: %s", args[0], err, HidePasswords(strings.TrimSpace(stderr.String())))
	}
	return nil
}

// Commit returns the id of the first of the names that is a commit. A name may come from a stranger.
func (r Repo) Commit(ctx context.Context, names ...string) (id string, ok bool) {
	for _, name := range names {
		id, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
		if err == nil && !strings.HasPrefix(id, "^") {
			return id, true
		}
	}
	return "", false
}

// ExitCode is the status with which a command failed, or -1 if it did not run to its end.
func ExitCode(err error) int {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return -1
	}
	return exit.ExitCode()
}

// Environ is the process's environment without what git exports to its hooks, which would point a
// command at another repository than the one in its folder. It also lacks the member token,
// which a prepare command would hand to every package's install script.
func Environ() []string {
	exported := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(exported, name) || name == "AGENTGRAM_TOKEN"
	})
}

// HidePasswords takes the user and the password out of every URL in a text.
func HidePasswords(text string) string {
	return regexp.MustCompile(`://[^/\s]*@`).ReplaceAllString(text, "://")
}

// Records splits the output of a command that was given -z.
func Records(output string) []string {
	return slices.DeleteFunc(strings.Split(output, "\x00"), func(record string) bool { return record == "" })
}
