package changes

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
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

// copyIgnoreRules tries the owner's rules alone in blank, a repository that has none of its own.
func copyIgnoreRules(ctx context.Context, d *disk, project, scratch string, blank git.Repo) (ignoreRules, error) {
	rules, err := ownerRules(ctx, project)
	if err != nil {
		return ignoreRules{}, err
	}
	ownerFile := filepath.Join(scratch, "owner-ignore")
	if err := os.WriteFile(ownerFile, rules, 0o600); err != nil {
		return ignoreRules{}, err
	}

	all, err := newRepo(ctx, filepath.Join(scratch, "all-rules"))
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

	setting := "core.excludesFile=" + ownerFile
	return ignoreRules{all: all.WithConfig(setting), owner: blank.WithConfig(setting)}, nil
}

// ownerRules are those of the owner's global ignore file, and of any other that git uses in its place
// in the project.
func ownerRules(ctx context.Context, project string) ([]byte, error) {
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))

	var rules []byte
	for _, dir := range []string{"/", project} {
		file, _ := git.Repo{Dir: dir}.Run(ctx, "config", "--type=path", "core.excludesFile") // it may be unset
		file = cmp.Or(file, filepath.Join(config, "git", "ignore"))
		if !filepath.IsAbs(file) {
			file = filepath.Join(project, file)
		}

		text, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		rules = slices.Concat(rules, text, []byte("\n"))
	}
	return rules, nil
}

// copyRules passes over rules that cannot be read, as git does.
func copyRules(ctx context.Context, d *disk, name, dir string) error {
	if d.size(name) > maxRulesBytes {
		return nil
	}
	var rules strings.Builder
	if _, err := readRegular(ctx, d.root, name, &rules); err != nil {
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
