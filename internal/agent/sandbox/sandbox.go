// Package sandbox runs a command where the kernel shows it only the system, the toolchains and
// the paths that it was given: bubblewrap on Linux, Seatbelt on macOS.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// Confined is set in the environment of everything that runs inside.
const Confined = "AGENTGRAM_CONFINED"

// Spec says what a command may reach. Paths are real and absolute, and where they nest, the deeper one decides.
type Spec struct {
	Home    string   // private and writable; see MakeHome
	Write   []string // read and write
	Read    []string // read only, beyond the system and the toolchains
	Hide    []string // out of reach, even inside a readable folder
	Outside string   // a folder that the command must not reach, for the probe
	Env     []string // NAME=value, beyond the few that every command gets
	Network bool
}

// SameHome is a path of Home for tools that key their caches by path. On Linux it is the same for every command. macOS
// cannot give a folder a second path.
func (s Spec) SameHome() string {
	if runtime.GOOS == "darwin" {
		return s.Home
	}
	return homeAlias
}

// Process is a command and its streams.
type Process struct {
	Args           []string
	Dir            string
	Env            []string // NAME=value, for this command alone
	Background     bool     // it gives way to other work
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Installed says what to install if this system has no sandbox.
func Installed() error {
	_, err := launcher()
	return err
}

func launcher() (string, error) {
	if runtime.GOOS == "darwin" {
		return exec.LookPath("/usr/bin/sandbox-exec")
	}
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("there is no sandbox: install bubblewrap, as with `apt install bubblewrap`")
	}
	return path, nil
}

// Run runs p inside the sandbox and returns an *exec.ExitError if it fails. The first thing to run
// inside is self, this program, whose Probe starts p only once the sandbox has held.
func (s Spec) Run(ctx context.Context, self string, p Process) error {
	launcher, err := launcher()
	if err != nil {
		return err
	}
	bait, err := layBait(s.Outside, !s.Network)
	if err != nil {
		return fmt.Errorf("prepare the sandbox's probe: %w", err)
	}
	defer bait.remove()

	tools := findToolchains(s.Hide)
	s.Read = slices.Concat(s.Read, tools.paths, []string{self})

	launcherArgs := s.bubblewrap
	if runtime.GOOS == "darwin" {
		tmp, err := openSharedTmp("/private/tmp", s.Outside)
		if err != nil {
			return err
		}
		defer tmp.close()

		s = tmp.addTo(s)
		launcherArgs = s.seatbelt
	}

	args := slices.Concat(launcherArgs(p.Dir), []string{self}, bait.arguments(), p.Args)
	command := exec.CommandContext(ctx, launcher, args...)
	command.Env = slices.Concat(tools.env, s.environment(), p.Env)
	return p.run(command)
}

func (p Process) run(command *exec.Cmd) error {
	command.Dir = p.Dir
	command.Stdin = p.Stdin
	command.Stdout = p.Stdout
	command.Stderr = p.Stderr
	command.WaitDelay = time.Second
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }

	cut, err := StartTethered(command)
	if err != nil {
		return err
	}
	defer cut()

	if p.Background {
		lowerPriority(command.Process.Pid)
	}
	return command.Wait()
}

// lowerPriority does what the system allows for a process that leads a session. Linux may share the CPU out by session
// first, so there the session's own priority counts too.
func lowerPriority(pid int) {
	const nice = 10 // about a tenth of a share; at 19 it would get nowhere on a busy machine
	_ = syscall.Setpriority(syscall.PRIO_PGRP, pid, nice)
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", pid), fmt.Append(nil, nice), 0)
}

// environment passes on a short list of harmless names, since a secret can have any name.
func (s Spec) environment() []string {
	env := []string{"HOME=" + s.Home, Confined + "=1"}
	env = append(env, inherit("USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TERM", "NO_COLOR")...)
	if runtime.GOOS == "darwin" {
		env = append(env, "TMPDIR="+s.Home+"/tmp")
	}
	return append(env, s.Env...)
}

// inherit returns NAME=value for each of these variables that is set.
func inherit(names ...string) []string {
	var env []string
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// MakeHome creates a private home at dir, with a git identity. It must be called before any command has run there.
func MakeHome(dir, name, email string) error {
	if err := os.MkdirAll(filepath.Join(dir, "tmp"), 0o700); err != nil {
		return err
	}
	identity := fmt.Sprintf("[user]\n\tname = %s\n\temail = %s\n", name, email)
	return os.WriteFile(filepath.Join(dir, ".gitconfig"), []byte(identity), 0o600)
}
