// Package sandbox runs a command where the kernel shows it only the system, the toolchains and
// the paths that it was given: bubblewrap on Linux, Seatbelt on macOS.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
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
	Network bool
}

// Process is a command and its streams.
type Process struct {
	Args           []string
	Dir            string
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
		return "", fmt.Errorf("there is no sandbox: install bubblewrap (such as with `apt install bubblewrap`): %w", err)
	}
	return path, nil
}

// Run runs p inside the sandbox and returns an *exec.ExitError if it fails. The first thing to run
// inside is self, this program, whose Probe starts p only once the walls have held.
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

	tools := findToolchains(ctx, s.Hide)
	s.Read = slices.Concat(s.Read, tools.paths, []string{self})
	walls := s.bubblewrap
	if runtime.GOOS == "darwin" {
		walls = s.seatbelt
	}
	command := exec.CommandContext(ctx, launcher, slices.Concat(walls(p.Dir), []string{self}, bait.arguments(), p.Args)...)
	command.Dir, command.Env = p.Dir, append(s.environment(), tools.env...)
	command.Stdin, command.Stdout, command.Stderr = p.Stdin, p.Stdout, p.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal to push keystrokes into
	command.WaitDelay = time.Second
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err := command.Start(); err != nil {
		return err
	}
	defer command.Cancel() //nolint:errcheck // ends what it left running; usually there is nothing
	return command.Wait()
}

// environment passes on a short list of harmless names, since a secret can have any name.
func (s Spec) environment() []string {
	env := []string{"HOME=" + s.Home, Confined + "=1"}
	for _, name := range []string{"USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TERM", "NO_COLOR", "JAVA_HOME"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	if runtime.GOOS == "darwin" {
		env = append(env, "TMPDIR="+s.Home+"/tmp")
	}
	if !s.Network {
		env = append(env, "GOPROXY=off", "npm_config_offline=true", "CARGO_NET_OFFLINE=true")
	}
	return env
}

type access int

const (
	hidden access = iota
	readOnly
	writable
)

type rule struct {
	path   string
	access access
}

// rules puts a folder before what is inside it, since in both sandboxes a later rule overrides an earlier one.
func (s Spec) rules(system []string) []rule {
	var rules []rule
	add := func(access access, paths ...string) {
		for _, path := range paths {
			if _, err := os.Stat(path); err == nil && path != "/" {
				rules = append(rules, rule{path, access})
			}
		}
	}
	add(readOnly, slices.Concat(system, s.Read)...)
	add(hidden, s.Hide...)
	add(writable, append([]string{s.Home}, s.Write...)...)
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Or(strings.Compare(a.path, b.path), cmp.Compare(a.access, b.access)) })
	var needed []rule
	for _, rule := range rules {
		if rule.access != readOnly || accessTo(needed, rule.path) != readOnly {
			needed = append(needed, rule)
		}
	}
	return slices.Compact(needed)
}

func accessTo(rules []rule, path string) access {
	for _, rule := range slices.Backward(rules) {
		if Within(rule.path, path) {
			return rule.access
		}
	}
	return hidden
}

// Allows judges a real path by the spec's own lists, for what acts outside the sandbox.
func (s Spec) Allows(path string, write bool) bool {
	access := accessTo(s.rules(nil), path)
	return access == writable || (access == readOnly && !write)
}

// Within tells whether path is dir or lies under it. Both must be clean.
func Within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
