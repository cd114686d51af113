//go:build e2e

// Package upgrade_test proves the upgrade from the last release, which it builds from the repository's history:
// what that release stored goes on working, and so do its programs and the commands in its manual.
package upgrade_test

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/bridge/bridgetest"
	"agentgram/internal/server/localpg/pgtest"
	"agentgram/internal/testkit/wiretest"
)

const releaseCommit = "e535268"

// releaseDir holds the release's source, with its programs in bin. The path is the same in every run, so that
// Go's build cache serves it.
var releaseDir string

type args = wiretest.Args

func TestMain(m *testing.M) {
	bridgetest.Main()

	// The build comes before the network is cut off, since the release may need modules that are not cached.
	if err := buildRelease(); err != nil {
		log.Fatal(err)
	}
	agents.Isolate()
	pgtest.Main(m)
}

func buildRelease() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	releaseDir = filepath.Join(cache, "agentgram-ci", "release-"+releaseCommit)
	if _, err := os.Stat(releaseDir); err != nil {
		if err := unpackRelease(); err != nil {
			return err
		}
	}

	for _, packages := range []string{"./cmd/agentgram", "./examples/..."} {
		build := harness.Build("bin/", packages)
		build.Dir = releaseDir
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building the release: %s: %w: %s", build, err, output)
		}
	}
	return nil
}

// unpackRelease gives the folder its name only once it is whole.
func unpackRelease() error {
	var archive, complaint bytes.Buffer
	export := exec.Command("git", "-C", "../..", "archive", releaseCommit)
	export.Stdout = &archive
	export.Stderr = &complaint
	if err := export.Run(); err != nil {
		return fmt.Errorf("these tests need commit %s, the last release; in a shallow clone, "+
			"run `git fetch --unshallow`: %w: %s", releaseCommit, err, &complaint)
	}

	partial := releaseDir + ".partial"
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return err
	}
	unpack := exec.Command("tar", "-x", "-C", partial)
	unpack.Stdin = &archive
	if output, err := unpack.CombinedOutput(); err != nil {
		return fmt.Errorf("unpacking the release: %w: %s", err, output)
	}
	return os.Rename(partial, releaseDir)
}

// released is the path of one of the release's programs.
func released(program string) string { return filepath.Join(releaseDir, "bin", program) }
