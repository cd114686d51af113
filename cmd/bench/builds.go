package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// goProject is a repository whose builds are timed.
type goProject struct {
	name   string
	source string // a repository's folder, or else a module that this one requires
	builds []string
	// ready is how many of the build cache's own builds these need. The rest go on in the background, as they would.
	ready int
	// rounds is few for a project whose every build takes long.
	rounds int
}

func goProjects() []goProject {
	return []goProject{
		{
			name: "this project", source: ".", ready: 3, rounds: 1,
			builds: []string{"go build -o bin/agentgram ./cmd/agentgram", "make build"},
		},
		{
			name: "goldmark", source: "github.com/yuin/goldmark", ready: 2, rounds: 3,
			builds: []string{"go test -run NONE ./..."},
		},
	}
}

// builds times the way from a claim to a finished build, beside the same build in a new worktree of the owner's.
func (b *bench) builds() {
	projects := b.projects
	if projects == nil {
		projects = goProjects()
	}
	for _, project := range projects {
		b.buildsOf(project)
	}
}

func (b *bench) buildsOf(project goProject) {
	dir := b.checkOut(project.source)
	client := b.startClient(dir)
	defer client.close()

	first := client.post()
	filling := timed(func() {
		client.claim(first)
		client.awaitBuilds(project.ready)
	})
	client.release(first)
	b.report.amount("Filling the build cache of "+project.name+", once for an offer", filling.Seconds(), "s", goal{})

	for _, build := range project.builds {
		mustRun(ownersShell(dir, build)) // The owner's cache is warm.

		var confined, free []time.Duration
		for range project.rounds {
			confined = append(confined, client.timeBuild(build))
			free = append(free, b.timeFreeBuild(dir, build))
		}

		ours := summarise(confined, time.Second)
		name := fmt.Sprintf("From a later `claim` to the end of `%s` in %s", build, project.name)
		b.report.time(name, ours.p50, ours, summarise(free, time.Second).p50, "in a git worktree", atMost(1.2))
	}
	b.afterFirstCommand(client, project.name)
}

// afterFirstCommand times what a task costs once it has its share of the caches.
func (b *bench) afterFirstCommand(client *agentClient, project string) {
	task := client.post()
	worktree := client.claim(task)
	client.shell(worktree, "true")

	var confined, free times
	for range b.share(20) {
		confined.add(timed(func() { client.shell(worktree, "true") }))
		free.add(timed(func() { mustRun(exec.Command("sh", "-c", "true")) }))
	}
	b.compare("The hook and the sandbox round `true` in "+project, confined, free, "sh", goal{})

	releasing := timed(func() { client.release(task) })
	b.report.amount("`release` of a task in "+project, releasing.Seconds(), "s", goal{})
}

func (c *agentClient) timeBuild(build string) time.Duration {
	task := c.post()
	defer c.release(task)
	return timed(func() { c.shell(c.claim(task), build) })
}

// timeFreeBuild takes a new folder each time, or Go would find the repository's own packages in its cache.
func (b *bench) timeFreeBuild(dir, build string) time.Duration {
	worktree := must(os.MkdirTemp(b.dir, "worktree-"))
	defer os.RemoveAll(worktree)

	command := ownersShell(dir, `git worktree add --quiet --detach "$1" && cd "$1" && `+build, worktree)
	return timed(func() { mustRun(command) })
}

// checkOut makes a repository that the benchmark may change.
func (b *bench) checkOut(source string) string {
	dir := must(os.MkdirTemp(b.dir, "project-"))
	if _, err := os.Stat(source); err == nil {
		mustRun(exec.Command("git", "clone", "--quiet", "--single-branch", "--no-local", source, dir))
		return dir
	}

	module := mustRun(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", source))
	check(os.CopyFS(dir, os.DirFS(module)))
	mustRun(ownersShell(dir,
		"git init -q && git add . && git -c user.name=bench -c user.email=bench@example.invalid commit -qm Start"))
	return dir
}

// ownersShell has the caches of whoever runs the benchmark. Like a task, it has none of their other settings.
func ownersShell(dir, line string, args ...string) *exec.Cmd {
	command := exec.Command("sh", append([]string{"-c", line, "sh"}, args...)...)
	command.Dir = dir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(dir), "GOPROXY=off",
		goSetting("GOCACHE"), goSetting("GOMODCACHE"),
	}
	return command
}

func goSetting(name string) string { return name + "=" + mustRun(exec.Command("go", "env", name)) }

// mustRun returns what a command prints.
func mustRun(command *exec.Cmd) string {
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	expect(err == nil, "%s failed: %v: %s%s", command, err, output, &complaints)
	return strings.TrimSpace(string(output))
}
