package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"agentgram/internal/agent/git"
)

const (
	remoteBranches = "refs/remotes/origin/"
	prepareTimeout = 5 * time.Minute
)

// ErrBase means that a task starts from a commit that the offer does not publish.
var ErrBase = errors.New("the task's base is not on a published branch of the offered repository")

// Path is where a project keeps a task's worktree.
func Path(project, task string) string { return filepath.Join(project, ".agentgram", "work", task) }

// IsInside tells whether a real path is a worktree or lies in one.
func IsInside(path string) bool { return strings.Contains(path, "/.agentgram/work/") }

// MakeRoom creates the project's folder of worktrees, hidden from git without a change to its files.
func MakeRoom(project string) error {
	work := Path(project, "")
	if err := os.MkdirAll(work, 0o700); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(work); err != nil || resolved != work {
		return fmt.Errorf("%s must not be reached through a symlink", work)
	}
	return renameio.WriteFile(filepath.Join(filepath.Dir(work), ".gitignore"), []byte("*\n"), 0o644)
}

// Clone is a new worktree.
type Clone struct {
	Commit     string // where the work starts
	Unprepared error  // why the offer's prepare command failed
}

// Create makes a repository at dir, which must not exist: a clone of the offer at base, or with no
// offer an empty one. After an error nothing is left.
func Create(ctx context.Context, dir string, offer *Offer, base string) (clone Clone, err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return Clone{}, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	// The owner's own git config is for fetching. It could name filters for a checkout to run.
	repo := git.Repo{Dir: dir, Env: append(git.Identity("agentgram"), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")}
	if err := initialise(ctx, repo); err != nil {
		return Clone{}, err
	}
	if offer == nil {
		_, err = repo.Run(ctx, "commit", "--quiet", "--allow-empty", "-m", "Start with nothing")
	} else {
		err = checkOut(ctx, repo, *offer, base)
	}
	if err != nil {
		return Clone{}, err
	}
	if clone.Commit, err = repo.Run(ctx, "rev-parse", "HEAD"); err != nil {
		return Clone{}, err
	}
	if offer != nil && offer.Prepare != "" {
		if clone.Unprepared, err = prepare(ctx, dir, offer.Prepare); err != nil {
			return Clone{}, err
		}
	}
	return clone, holdPlaces(dir)
}

func initialise(ctx context.Context, repo git.Repo) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=task"},
		{"config", "core.sparseCheckout", "true"},
		{"config", "sparse.expectFilesOutsideOfPatterns", "true"},
	} {
		if _, err := repo.Run(ctx, args...); err != nil {
			return err
		}
	}
	info := filepath.Join(repo.Dir, ".git", "info")
	if err := os.MkdirAll(info, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(info, "sparse-checkout"), []byte(sparsePatterns()), 0o644)
}

// checkOut fetches rather than clones: a local clone would copy or link every object, published or not.
func checkOut(ctx context.Context, repo git.Repo, offer Offer, base string) error {
	refspec, _, err := offer.Published(ctx)
	if err != nil {
		return err
	}
	refspecs := []string{refspec}
	if !offer.IsFolder() {
		refspecs = append(refspecs, "+HEAD:"+remoteBranches+"HEAD")
	}
	// FETCH_HEAD and the reflog would record the source, and any password in it.
	fetcher := git.Repo{Dir: repo.Dir}
	if _, err := fetcher.Run(ctx, append([]string{"fetch", "--quiet", "--no-write-fetch-head", "--no-auto-gc", "--update-shallow", "--", offer.Source}, refspecs...)...); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(repo.Dir, ".git", "logs")); err != nil {
		return err
	}

	names := []string{remoteBranches + base, base}
	if base == "" {
		names = []string{remoteBranches + "HEAD", remoteBranches + "main", remoteBranches + "master", remoteBranches + offer.Branch}
	}
	commit, ok := repo.Commit(ctx, names...)
	if !ok {
		return ErrBase
	}
	_, err = repo.Run(ctx, "checkout", "--quiet", "-B", "task", commit)
	return err
}

// prepare runs the owner's command on the owner's code, before any task has touched it. It then
// undoes two things that package managers do: point git at hooks among the writable files, and
// hard-link files to a store that other projects share.
func prepare(ctx context.Context, dir, line string) (failure, err error) {
	config := filepath.Join(dir, ".git", "config")
	pristine, err := os.ReadFile(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, prepareTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-c", line)
	command.Dir, command.WaitDelay = dir, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if out, err := command.CombinedOutput(); err != nil {
		failure = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(out)))
	}
	return failure, errors.Join(os.WriteFile(config, pristine, 0o644), filepath.WalkDir(dir, unshare))
}

func unshare(path string, entry fs.DirEntry, err error) error {
	if err != nil || !entry.Type().IsRegular() {
		return err
	}
	info, err := entry.Info()
	if err != nil || info.Sys().(*syscall.Stat_t).Nlink == 1 {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return os.WriteFile(path, content, info.Mode())
}
