//go:build e2e

package run_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWithNoUsableClientNothingIsPosted(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# Plan\n"+step("one", "none", "Do it."))

	bin := t.TempDir()
	for _, name := range []string{"git", "bwrap", "sh", "bash", "true", "env"} {
		if path, err := exec.LookPath(name); err == nil { // macOS has no bwrap
			require.NoError(t, os.Symlink(path, filepath.Join(bin, name)))
		}
	}
	o.Extra = append(o.Extra, "PATH="+bin)
	output := o.exits(1, "run", "plan.md")
	assert.Regexp(t, `nothing was posted.*npm install -g @anthropic-ai/claude-code`, output)
	assert.Equal(t, 1, strings.Count(output, "--command"), "the advice is given once")
	assert.Contains(t, o.exits(1, "run", "plan.md", "--client", "codex"), "npm install -g @openai/codex")

	require.NoError(t, os.WriteFile(filepath.Join(bin, "claude"), []byte("#!/bin/sh\nexit 1\n"), 0o755))
	assert.Contains(t, o.exits(1, "run", "plan.md"), "nothing was posted, because the client cannot be used")
	assert.NoDirExists(t, o.wireFile("data"))
}

func TestACommandThatCannotBeRunStopsTheRunAndFailsNoStep(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	require.NoError(t, os.WriteFile(o.path("script"), []byte("#!/usr/bin/env no-such-language\n"), 0o755))
	o.commit()
	o.write("plan.md", "# Plan\n"+step("one", "none", "DO: touch one")+step("two", "none", "DO: no-such-tool"))

	for _, command := range []string{"no-such-agent --yes", "./README", "./script"} {
		output := o.exits(1, "run", "plan.md", "--command", command)
		assert.Contains(t, output, "Stopped because --command cannot be run: ")
		assert.NotContains(t, output, "failed")
	}
	assert.Contains(t, o.exits(1, "work", "--wire", "personal", "--command", "./README"), "--command cannot be run")

	output := o.exits(1, "run", "plan.md", "--command", obey)
	assert.Equal(t, []string{"one"}, o.titles(branchOf(t, output)))
	assert.Regexp(t, `two +failed`, output, "a program that the task lacks is the task's failure")
}

func TestTheAdviceForARedBaseMentionsSubmodules(t *testing.T) {
	t.Parallel()
	o := newProject(t)
	o.write("plan.md", "# Plan\ncheck: test -f lib/file\n"+step("one", "none", "DO: touch one"))
	assert.NotContains(t, o.exits(1, "run", "plan.md", "--command", obey), "has submodules")

	o.write(".gitmodules", "[submodule \"lib\"]\n\tpath = lib\n\turl = ./lib\n")
	o.git("add", ".gitmodules")
	o.git("update-index", "--add", "--cacheinfo", "160000,"+o.git("rev-parse", "HEAD")+",lib")
	o.git("commit", "-qm", "Add a submodule")
	assert.Contains(t, o.exits(1, "run", "plan.md", "--command", obey), "has submodules")
}
