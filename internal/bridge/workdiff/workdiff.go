// Package workdiff reads the uncommitted changes in a project's folder, without changing anything there.
package workdiff

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/git"
	"agentgram/internal/text/secret"
)

const (
	// maxBytes is the largest diff that is read.
	maxBytes = 5 << 20
	// maxNewFiles is how many untracked files are read. Each takes a run of git.
	maxNewFiles = 100
)

// The reasons for having no diff that a person can act on.
var (
	ErrNoRepository = errors.New("its folder is not in a git repository")
	ErrTooLarge     = fmt.Errorf("they are over %d MB", maxBytes>>20)
)

// Changes are those since the last commit, staged or not, with the new files that git does not ignore.
type Changes struct {
	Diff                  string
	Files, Added, Removed int
	// Withheld names the files that Diff lacks because they seem to hold a secret.
	Withheld []string
	// Unread counts the new files beyond those that were read.
	Unread int
}

// Read finds the changes in a folder and below it.
func Read(ctx context.Context, dir string) (Changes, error) {
	if _, err := os.Stat(dir); err != nil {
		return Changes{}, err
	}
	repo, err := open(ctx, dir)
	if err != nil {
		return Changes{}, err
	}

	base, committed := repo.Commit(ctx, "HEAD")
	if !committed {
		base, err = repo.Run(ctx, "hash-object", "-t", "tree", os.DevNull)
		if err != nil {
			return Changes{}, err
		}
	}

	var output boundedText
	if err := diff(ctx, repo, &output, "--relative", "--ignore-submodules=dirty", base, "--"); err != nil {
		return Changes{}, err
	}
	unread, err := diffNewFiles(ctx, repo, &output)
	if err != nil {
		return Changes{}, err
	}

	changes := summarise(output.text.String())
	changes.Unread = unread
	return changes, nil
}

// open turns off the settings with which a repository has git run a program. An agent may have written
// them, and looking at its work must not run it.
func open(ctx context.Context, dir string) (git.Repo, error) {
	repo := git.Repo{Dir: dir}.WithEnv("GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	_, err := repo.Run(ctx, "rev-parse", "--show-toplevel")
	if git.ExitCode(err) > 0 {
		return repo, ErrNoRepository
	}

	listed, err := repo.Run(ctx, "config", "--list", "--name-only", "-z")
	if err != nil {
		return repo, err
	}

	// These go through the environment, because a filter's name may hold the "=" that would end it after -c.
	var count int
	for _, name := range git.Records(listed) {
		if strings.HasPrefix(name, "filter.") {
			key := fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, name)
			repo = repo.WithEnv(key, fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
			count++
		}
	}

	repo = repo.WithEnv(fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
	return repo.WithConfig("core.fsmonitor=", "core.quotePath=false", "diff.autoRefreshIndex=false"), nil
}

func diff(ctx context.Context, repo git.Repo, output *boundedText, args ...string) error {
	plain := []string{
		"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short",
		"--src-prefix=a/", "--dst-prefix=b/",
	}

	err := repo.Stream(ctx, nil, output, append(plain, args...)...)
	if output.full {
		return ErrTooLarge
	}
	return err
}

func diffNewFiles(ctx context.Context, repo git.Repo, output *boundedText) (unread int, err error) {
	listed, err := repo.Run(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	if err != nil {
		return 0, err
	}

	paths := git.Records(listed)
	for _, path := range paths[:min(len(paths), maxNewFiles)] {
		// A folder, or a link to one, has no lines to show.
		info, err := os.Stat(filepath.Join(repo.Dir, path))
		if err == nil && !info.Mode().IsRegular() {
			unread++
			continue
		}

		// Here git's status 1 means that the files differ.
		err = diff(ctx, repo, output, "--no-index", "--", os.DevNull, path)
		if err != nil && git.ExitCode(err) != 1 {
			return 0, err
		}
	}
	return unread + max(0, len(paths)-maxNewFiles), nil
}

// summarise counts a diff's files and lines, and takes out the files that must not go to a chat service.
func summarise(diff string) Changes {
	const start = "diff --git "

	var changes Changes
	var kept []string
	for _, file := range strings.Split("\n"+strings.TrimSuffix(diff, "\n"), "\n"+start)[1:] {
		changes.Files++
		names, rest, _ := strings.Cut(file, "\n")
		_, name, _ := strings.Cut(strings.ReplaceAll(names, `"`, ""), " b/")

		_, hunks, _ := strings.Cut(rest, "\n@@")
		changes.Added += strings.Count(hunks, "\n+")
		changes.Removed += strings.Count(hunks, "\n-")

		if _, found := secret.Find(file); found {
			changes.Withheld = append(changes.Withheld, name)
			continue
		}

		kept = append(kept, start+file)
	}

	changes.Diff = strings.Join(kept, "\n")
	return changes
}

// boundedText stops git once it has written too much.
type boundedText struct {
	text strings.Builder
	full bool
}

func (b *boundedText) Write(data []byte) (int, error) {
	if b.text.Len()+len(data) > maxBytes {
		b.full = true
		return 0, ErrTooLarge
	}
	return b.text.Write(data)
}
