package adapter

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const installTimeout = 10 * time.Minute

// findOrInstall returns the program of the bridge's own copy of the release, which is kept in dir.
func (r release) findOrInstall(ctx context.Context, dir string) (string, error) {
	link := filepath.Join(dir, "node_modules", ".bin", r.program)
	if program, err := r.verify(link); err == nil {
		return program, nil
	}

	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return "", err
	}
	// It gets its name only once it is whole, so an interrupted install is never run.
	staging, err := os.MkdirTemp(filepath.Dir(dir), "installing-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)

	if err := r.install(ctx, staging); err != nil {
		return "", err
	}
	_ = os.Rename(staging, dir) // this fails if another session has installed it meanwhile
	return r.verify(link)
}

func (r release) install(ctx context.Context, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()

	options := []string{"install", "--prefix", dir, "--no-audit", "--no-fund", "--fetch-retries=0", "--loglevel=error"}
	command := exec.CommandContext(ctx, "npm", slices.Concat(options, r.specifiers())...)
	command.Dir = dir
	command.WaitDelay = time.Second

	output, err := command.CombinedOutput()
	if err != nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("npm failed with %w %q", err, reason)
	}
	return nil
}
