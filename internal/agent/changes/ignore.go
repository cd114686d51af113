package changes

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/git"
)

// maxRulesBytes bounds one file of ignore rules.
const maxRulesBytes = 1 << 20

// ignoreRules asks git which paths are ignored. Git sees copies of the rules, and never the worktree.
type ignoreRules struct {
	all   git.Repo // the owner's rules and the worktree's
	owner git.Repo // the owner's alone
}

func copyIgnoreRules(ctx context.Context, d *disk, scratch string) (ignoreRules, error) {
	ownerFile := ownerIgnoreFile(ctx)
	all, err := rulesRepo(ctx, filepath.Join(scratch, "all-rules"), ownerFile)
	if err != nil {
		return ignoreRules{}, err
	}
	owner, err := rulesRepo(ctx, filepath.Join(scratch, "owner-rules"), ownerFile)
	if err != nil {
		return ignoreRules{}, err
	}

	names := []string{".git/info/exclude"}
	for name, kind := range d.files {
		if path.Base(name) == ".gitignore" && kind.IsRegular() {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if err := copyRules(ctx, d, name, all.Dir); err != nil {
			return ignoreRules{}, err
		}
	}
	return ignoreRules{all: all, owner: owner}, nil
}

// ownerIgnoreFile is the path of the owner's global ignore file, which need not exist.
func ownerIgnoreFile(ctx context.Context) string {
	configured, _ := git.Repo{Dir: "/"}.Run(ctx, "config", "--type=path", "core.excludesFile") // it may be unset
	if configured != "" {
		return configured
	}
	if config := os.Getenv("XDG_CONFIG_HOME"); config != "" {
		return filepath.Join(config, "git", "ignore")
	}
	return filepath.Join(os.Getenv("HOME"), ".config", "git", "ignore")
}

func rulesRepo(ctx context.Context, dir, ownerFile string) (git.Repo, error) {
	repo, err := newRepo(ctx, dir)
	return repo.WithEnv("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.excludesFile", "GIT_CONFIG_VALUE_0="+ownerFile), err
}

// copyRules passes over rules that cannot be read, as git does.
func copyRules(ctx context.Context, d *disk, name, dir string) error {
	if d.size(name) > maxRulesBytes {
		return nil
	}
	var rules strings.Builder
	if _, err := d.readRegular(ctx, name, &rules); err != nil {
		return ctx.Err()
	}

	target := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return os.WriteFile(target, []byte(rules.String()), 0o600)
}

// checkIgnore returns those of the paths that a repository's rules name.
func checkIgnore(ctx context.Context, repo git.Repo, names []string) (map[string]bool, error) {
	ignored := map[string]bool{}
	if len(names) == 0 {
		return ignored, nil
	}

	// Without "./", git would read a name that starts with a colon as a pattern.
	input := strings.NewReader("./" + strings.Join(names, "\x00./") + "\x00")
	var output strings.Builder
	err := repo.Stream(ctx, input, &output, "check-ignore", "--no-index", "--stdin", "-z")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return ignored, nil // none is ignored
	}

	for _, name := range git.Records(output.String()) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored, err
}
