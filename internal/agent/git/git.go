// Package git runs git in a repository that can be trusted: the owner's, or a clone that no task
// has touched yet.
package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Repo is where and how git runs.
type Repo struct {
	Dir   string
	Env   []string // added to the process's own
	Stdin string
}

// Run returns git's output without its final newline. No hook runs and no password is asked for.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	var complaint strings.Builder
	git := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
	git.Dir, git.Stdin, git.Stderr = r.Dir, strings.NewReader(r.Stdin), &complaint
	git.Env = slices.Concat(slices.DeleteFunc(os.Environ(), pointsElsewhere), []string{"GIT_TERMINAL_PROMPT=0"}, r.Env)
	out, err := git.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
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

// Identity is the environment that makes someone author and committer.
func Identity(handle string) []string {
	email := handle + "@users.noreply.github.com"
	return []string{"GIT_AUTHOR_NAME=" + handle, "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=" + handle, "GIT_COMMITTER_EMAIL=" + email}
}

// pointsElsewhere spots what git exports to its hooks, which would override Dir.
func pointsElsewhere(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
}
