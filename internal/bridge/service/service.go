// Package service installs the bridge as a service of the user's own, with systemd or launchd.
//
// The service's definition holds only paths. Flags and variables, any of which can hold a secret,
// are in a file that only the user can read.
package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/google/renameio/v2"
)

// mark tells our definitions from one that the user wrote under the same name.
const mark = "Written by agentgram bridge service install."

// Program is what the service runs.
type Program struct {
	Command []string
	// LogFile takes its output where the system keeps none.
	LogFile string
}

// system is a service manager.
type system interface {
	definition(Program) []byte
	// start also restarts a service that is running.
	start(ctx context.Context, file string) error
	stop(ctx context.Context) error
	// forget is called when the definition is gone.
	forget(ctx context.Context) error
	advice(Program) string
}

// Service is the bridge's place with this machine's service manager.
type Service struct {
	// File is where its definition is, if it is installed.
	File   string
	system system
}

// Find picks the service manager that is on PATH.
func Find() (Service, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Service{}, err
	}

	switch {
	case runtime.GOOS != "darwin" && onPath("systemctl"):
		config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
		return Service{File: filepath.Join(config, "systemd", "user", unitName), system: systemd{}}, nil
	case onPath("launchctl"):
		return Service{File: filepath.Join(home, "Library", "LaunchAgents", jobLabel+".plist"), system: launchd{}}, nil
	}
	return Service{}, errors.New("neither systemctl nor launchctl is on PATH; " +
		"have your own service manager run `agentgram bridge`")
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// Installed reports whether our definition is there. It is an error if some other one is.
func (s Service) Installed() (bool, error) {
	text, err := os.ReadFile(s.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case !bytes.Contains(text, []byte(mark)):
		return false, fmt.Errorf("%s was not written by agentgram, so it is left alone; move it away first", s.File)
	}
	return true, nil
}

// Install starts the program, now and at each login. If a first install fails, it leaves no definition behind.
func (s Service) Install(ctx context.Context, program Program) error {
	hasControl := func(word string) bool { return strings.ContainsFunc(word, unicode.IsControl) }
	if slices.ContainsFunc(program.Command, hasControl) {
		return errors.New("a service cannot use a path that has a line break or another control character")
	}
	existed, err := s.Installed()
	if err != nil {
		return err
	}

	if err := os.MkdirAll(filepath.Dir(s.File), 0o755); err != nil {
		return err
	}
	if err := renameio.WriteFile(s.File, s.system.definition(program), 0o644); err != nil {
		return err
	}

	err = s.system.start(ctx, s.File)
	if err != nil && !existed {
		// What made the start fail is likely to fail the stop as well, and is the error that matters.
		_ = s.system.stop(ctx)
		return errors.Join(err, os.Remove(s.File))
	}
	return err
}

// Remove stops an installed service and deletes its definition.
func (s Service) Remove(ctx context.Context) error {
	if err := s.system.stop(ctx); err != nil {
		return err
	}
	if err := os.Remove(s.File); err != nil {
		return err
	}
	return s.system.forget(ctx)
}

// Advice says where the service's log is, and what else its owner should know.
func (s Service) Advice(program Program) string { return s.system.advice(program) }

func run(ctx context.Context, program string, args ...string) error {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, bytes.TrimSpace(output))
	}
	return nil
}
