package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// repository is the folder of a git repository, or of one of its worktrees.
type repository string

// newRepository makes a packed repository with generated files, and a history in which each commit rewrites five.
func (b *bench) newRepository(name string, files, commits int) repository {
	const changedByCommit = 5
	random := rand.New(rand.NewPCG(b.Seed, uint64(files)))

	var stream bytes.Buffer
	addCommit := func() {
		stream.WriteString("commit refs/heads/main\ncommitter bench <bench@example.invalid> 946684800 +0000\n")
		stream.WriteString("data 7\nChange\n")
	}
	addFile := func(n int) {
		text := sourceText(random)
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", sourcePath(n), len(text), text)
	}

	addCommit()
	for n := range files {
		addFile(n)
	}
	for range commits - 1 {
		addCommit()
		for range changedByCommit {
			addFile(random.IntN(files))
		}
	}

	repo := repository(filepath.Join(b.dir, name))
	check(os.Mkdir(string(repo), 0o700))
	repo.git("init", "--quiet", "--initial-branch=main")

	load := repo.gitCommand("-c", "pack.compression=1", "fast-import", "--quiet")
	load.Stdin = &stream
	repo.run(load)
	repo.git("-c", "checkout.workers=0", "reset", "--quiet", "--hard")
	return repo
}

// sourcePath puts twelve files in a folder, and twenty folders in the one above.
func sourcePath(n int) string {
	return fmt.Sprintf("area%d/part%d/package%d/file%d.txt", n/4800, n/240, n/12, n)
}

// sourceText has 2 KB on average, and compresses about as well as code does.
func sourceText(random *rand.Rand) []byte {
	var text []byte
	for range 1 + int(random.ExpFloat64()*50) {
		const line = "\tvalue%d := compute(input%d, %d)\n"
		text = fmt.Appendf(text, line, random.IntN(50), random.IntN(50), random.Int32())
	}
	return text
}

// run runs a command in the repository, and returns what it printed.
func (r repository) run(command *exec.Cmd) string {
	var complaints strings.Builder
	command.Dir = string(r)
	command.Stderr = &complaints

	output, err := command.Output()
	expect(err == nil, "%s failed: %s%s", command, output, complaints.String())
	return string(output)
}

func (r repository) git(args ...string) string { return r.run(r.gitCommand(args...)) }

// gitCommand has git's own defaults, but starts no housekeeping that would run beside the next row.
func (repository) gitCommand(args ...string) *exec.Cmd {
	settings := []string{"-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"}
	command := exec.Command("git", append(settings, args...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return command
}

// edit is a small piece of work: it adds a line to the nth file, and adds a file.
func (r repository) edit(n int) {
	path := filepath.Join(string(r), sourcePath(n))
	check(os.WriteFile(path, append(must(os.ReadFile(path)), "edited\n"...), 0o600))
	check(os.WriteFile(path+".new", []byte("new\n"), 0o600))
}

// expectEdit checks that a commit has the work of edit(n).
func (r repository) expectEdit(commit string, n int) {
	expectIn([]byte(r.git("show", commit+":"+sourcePath(n))), "edited\n")
}
