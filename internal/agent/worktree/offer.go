// Package worktree decides which of the owner's code a task may see, and makes the clone in which it works.
package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
	"agentgram/internal/wire"
)

// Offer lets one wire's tasks see a repository.
type Offer struct {
	Source  string   `json:"source"`            // a real path, or a URL
	Name    string   `json:"name,omitempty"`    // what a task's repo must say, such as github.com/ana/parser
	Branch  string   `json:"branch,omitempty"`  // of a folder: the one checked out when it was offered
	Pushed  bool     `json:"pushed,omitempty"`  // the folder had branches on origin, so Branch is never offered
	Authors []string `json:"authors,omitempty"` // none means anyone
	Prepare string   `json:"prepare,omitempty"`
	Commits []string `json:"commits,omitempty"` // of a folder: offered in place of any branch, the newest last
}

// NewOffer describes the repository at a URL, or the one that holds a folder.
func NewOffer(ctx context.Context, source string) (Offer, error) {
	if _, err := os.Stat(source); err == nil {
		return folderOffer(ctx, source)
	}
	if !strings.Contains(source, ":") {
		return Offer{}, fmt.Errorf("%s is neither a folder nor a git URL", source)
	}
	return Offer{Source: source, Name: nameOf(source)}, nil
}

func folderOffer(ctx context.Context, dir string) (Offer, error) {
	repo := git.Repo{Dir: dir}
	top, err := repo.Run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return Offer{}, fmt.Errorf("%s is not in a git repository", dir)
	}
	if _, ok := repo.Commit(ctx, "HEAD"); !ok {
		return Offer{}, fmt.Errorf("%s has no commit yet", top)
	}

	origin, _ := repo.Run(ctx, "config", "remote.origin.url") // it may have none
	branch, _ := repo.Run(ctx, "branch", "--show-current")
	offer := Offer{Source: top, Name: nameOf(origin), Branch: branch}
	offer.Pushed, err = hasOriginBranches(ctx, repo)
	return offer, err
}

func nameOf(address string) string { return wire.RepoKey(git.HidePasswords(address)) }

// IsFolder tells a repository on this machine from one at a URL.
func (o Offer) IsFolder() bool { return filepath.IsAbs(o.Source) }

// String names the repository, without the password that its URL may hold.
func (o Offer) String() string {
	switch {
	case o.Name == "":
		return git.HidePasswords(o.Source)
	case o.IsFolder():
		return fmt.Sprintf("%s (%s)", o.Source, o.Name)
	}
	return o.Name
}

// Repo is what a task's repo must say to mean this offer.
func (o Offer) Repo() string { return cmp.Or(o.Name, git.HidePasswords(o.Source)) }

// Named tells whether repo, as a task or the owner writes it, means this repository.
func (o Offer) Named(repo string) bool {
	return repo == o.Source || wire.RepoKey(repo) == wire.RepoKey(o.Repo())
}

// Admits tells whether an author's tasks may see the repository.
func (o Offer) Admits(author string) bool {
	return len(o.Authors) == 0 || slices.ContainsFunc(o.Authors, func(handle string) bool {
		return strings.EqualFold(strings.TrimPrefix(strings.TrimSpace(handle), "@"), author)
	})
}
