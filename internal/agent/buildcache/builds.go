package buildcache

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agentgram/internal/agent/packages"
	"agentgram/internal/agent/sandbox"
)

// maxModules bounds the work for a repository of many modules.
const maxModules = 8

// script runs a go command on a new package that imports all that a module's packages and tests import from outside.
// Without -trimpath Go keys a package by its folder, so the module's own would be of no use in another worktree.
// If the module has tests, so does the new package, for the sake of what a test's main function imports.
const script = `echo "$PWD: CGO_ENABLED=$CGO_ENABLED GOFLAGS=$GOFLAGS go $*"
export GOFLAGS="$GOFLAGS -modcacherw"
imports=$(go list -e -f '{{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}' ./...)
mkdir -p agentgramimports
{
	echo 'package imports'
	go list -e -f '{{if not (or .Error .DepsErrors (and .Module .Module.Main))}}import _ "{{.ImportPath}}"{{end}}' \
		-- unsafe $imports
} > agentgramimports/imports.go
if grep -q '"testing"' agentgramimports/imports.go; then
	echo 'package imports' > agentgramimports/imports_test.go
fi
exec go "$@"`

const imports = "./agentgramimports"

// build is one go command, in one module.
type build struct {
	module string
	env    []string
	args   []string
}

func (b build) process(worktree string) sandbox.Process {
	return sandbox.Process{
		Args:       slices.Concat([]string{"sh", "-fc", script, "sh"}, b.args),
		Dir:        filepath.Join(worktree, b.module),
		Env:        b.env,
		Background: true,
	}
}

// buildsOf lists the builds that tasks are likely to repeat, the likeliest first.
func buildsOf(worktree string) []build {
	modules := packages.GoModules(worktree)
	modules = modules[:min(len(modules), maxModules)]

	var builds []build
	for _, kind := range kindsOf(recipes(worktree)) {
		for _, module := range modules {
			kind.module = module
			builds = append(builds, kind)
		}
	}
	return builds
}

// kindsOf goes by the settings that a repository's recipes mention, since each one makes Go compile all again.
func kindsOf(recipes string) []build {
	mentions := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(recipes) }

	kinds := []build{{args: []string{"build", imports}}}

	release := build{args: []string{"build", imports}}
	if mentions(`CGO_ENABLED\s*[:?]?[=:]\s*["']?0`) {
		release.env = append(release.env, "CGO_ENABLED=0")
	}
	if mentions(`-trimpath\b`) {
		release.env = append(release.env, "GOFLAGS=-trimpath")
		release.args = []string{"list", "-e", "-export", "-f", "{{with .Error}}{{.}}{{end}}", "./..."}
	}
	if release.env != nil {
		kinds = append(kinds, release)
	}

	// With -c a test is compiled and vetted, but not run.
	test := []string{"test", "-c", "-o", os.DevNull, imports}
	kinds = append(kinds, build{args: test}, build{args: []string{"vet", imports}})

	if mentions(`\s-race\b`) {
		race := build{env: []string{"CGO_ENABLED=1"}, args: slices.Insert(slices.Clone(test), 1, "-race")}
		if mentions(`GOFLAGS.*-trimpath\b`) {
			race.env = append(race.env, "GOFLAGS=-trimpath")
		}
		kinds = append(kinds, race)
	}
	return kinds
}

// recipes is the text of the files that say how a repository is built. Most are missing.
func recipes(worktree string) string {
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return ""
	}
	defer root.Close()

	var all strings.Builder
	for _, name := range []string{"Makefile", "GNUmakefile", "justfile", "Justfile", "Taskfile.yml", "Taskfile.yaml"} {
		text, _ := root.ReadFile(name)
		all.Write(text)
	}
	return all.String()
}
