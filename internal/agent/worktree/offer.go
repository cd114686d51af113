// Package worktree decides which of the owner's code a task may see, and makes the clone in which it works.
package worktree

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
)

// Offer lets one wire's tasks see a repository.
type Offer struct {
	Source  string   `json:"source"`            // a real path, or a URL
	Name    string   `json:"name,omitempty"`    // what a task's repo must say, such as github.com/ana/parser
	Branch  string   `json:"branch,omitempty"`  // of a folder: the one checked out when it was offered
	Pushed  bool     `json:"pushed,omitempty"`  // the folder had branches on origin, so Branch is never offered
	Authors []string `json:"authors,omitempty"` // none means anyone
	Prepare string   `json:"prepare,omitempty"`
}

// NewOffer describes the repository at a URL, or the one that holds a folder.
func NewOffer(ctx context.Context, source string) (Offer, error) {
	if _, err := os.Stat(source); err == nil {
		return folderOffer(ctx, source)
	}
	if !strings.Contains(source, ":") {
		return Offer{}, fmt.Errorf("%s is neither a folder nor a git URL", source)
	}
	return Offer{Source: source, Name: repoName(source)}, nil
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
	offer := Offer{Source: top, Name: repoName(origin), Branch: branch}
	offer.Pushed, err = hasOriginBranches(ctx, repo)
	return offer, err
}

// repoName gives the ways of writing one repository one form. A bare OWNER/NAME is on GitHub.
func repoName(repo string) string {
	name := hostAndPath(strings.ToLower(strings.TrimSpace(repo)))
	name = strings.TrimSuffix(strings.TrimRight(name, "/"), ".git")

	parts := strings.Split(name, "/")
	if len(parts) == 2 && parts[0] != "" && !strings.Contains(parts[0], ".") {
		return "github.com/" + name
	}
	return strings.TrimPrefix(name, "www.")
}

// hostAndPath drops the scheme, user and port of a URL, or the user of an address like git@host:path.
func hostAndPath(address string) string {
	parsed, err := url.Parse(address)
	if err == nil && strings.Contains(address, "://") {
		return parsed.Hostname() + parsed.Path
	}

	host, path, found := strings.Cut(git.HidePasswords(address), ":")
	if !found {
		return address
	}
	host = host[strings.LastIndex(host, "@")+1:]
	return host + "/" + strings.TrimPrefix(path, "/")
}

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

// Named tells whether repo, as a task or the owner writes it, means this repository.
func (o Offer) Named(repo string) bool {
	return repo == o.Source || (o.Name != "" && repoName(repo) == o.Name)
}

// Admits tells whether an author's tasks may see the repository.
func (o Offer) Admits(author string) bool {
	return len(o.Authors) == 0 || slices.ContainsFunc(o.Authors, func(handle string) bool {
		return strings.EqualFold(strings.TrimPrefix(strings.TrimSpace(handle), "@"), author)
	})
}
