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
	"agentgram/internal/agent/home"
)

// Offer lets one wire's tasks see a repository.
type Offer struct {
	Source  string   `json:"source"`            // a real path, or a URL
	Name    string   `json:"name,omitempty"`    // what a task's repo must say, such as github.com/ana/parser
	Branch  string   `json:"branch,omitempty"`  // of a folder: the one checked out when it was offered
	Authors []string `json:"authors,omitempty"` // none means anyone
	Prepare string   `json:"prepare,omitempty"`
}

// NewOffer describes the repository at a URL, or the one that holds a folder.
func NewOffer(ctx context.Context, source string) (Offer, error) {
	if _, err := os.Stat(source); err != nil {
		if !strings.Contains(source, ":") {
			return Offer{}, fmt.Errorf("%s is neither a folder nor a git URL", source)
		}
		if _, err := (git.Repo{}).Run(ctx, "ls-remote", "--", source, "HEAD"); err != nil {
			return Offer{}, err
		}
		return Offer{Source: source, Name: repoName(source)}, nil
	}
	repo := git.Repo{Dir: source}
	top, err := repo.Run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return Offer{}, fmt.Errorf("%s is not in a git repository", source)
	}
	if _, ok := repo.Commit(ctx, "HEAD"); !ok {
		return Offer{}, fmt.Errorf("%s has no commit yet", top)
	}
	origin, _ := repo.Run(ctx, "config", "remote.origin.url") // it may have none
	branch, _ := repo.Run(ctx, "branch", "--show-current")
	return Offer{Source: top, Name: repoName(origin), Branch: branch}, nil
}

// repoName gives the spellings of one repository one form. A bare OWNER/NAME is on GitHub.
func repoName(repo string) string {
	name := strings.ToLower(strings.TrimSpace(repo))
	if u, err := url.Parse(name); err == nil && strings.Contains(name, "://") {
		name = u.Hostname() + u.Path
	} else if host, path, scp := strings.Cut(name, ":"); scp {
		name = host[strings.LastIndex(host, "@")+1:] + "/" + strings.TrimPrefix(path, "/")
	}
	name = strings.TrimSuffix(strings.TrimRight(name, "/"), ".git")
	if owner, rest, ok := strings.Cut(name, "/"); ok && owner != "" && !strings.Contains(owner, ".") && !strings.Contains(rest, "/") {
		return "github.com/" + name
	}
	return strings.TrimPrefix(name, "www.")
}

// IsFolder tells a repository on this machine from one at a URL.
func (o Offer) IsFolder() bool { return filepath.IsAbs(o.Source) }

// Named tells whether repo, as a task or the owner writes it, means this repository.
func (o Offer) Named(repo string) bool {
	return repo == o.Source || (o.Name != "" && repoName(repo) == o.Name)
}

func (o Offer) admits(author string) bool {
	return len(o.Authors) == 0 || slices.ContainsFunc(o.Authors, func(handle string) bool {
		return strings.EqualFold(strings.TrimPrefix(strings.TrimSpace(handle), "@"), author)
	})
}

// Published returns the refspec of the branches that tasks see, and says in words which they are.
// In a folder those are what origin has, so that unpushed work stays private.
func (o Offer) Published(ctx context.Context) (refspec, words string, err error) {
	if !o.IsFolder() {
		return "+refs/heads/*:" + remoteBranches + "*", "all its branches", nil
	}
	pushed, err := git.Repo{Dir: o.Source}.Run(ctx, "for-each-ref", "--count=1", remoteBranches)
	switch {
	case err != nil:
		return "", "", err
	case pushed != "":
		return "+" + remoteBranches + "*:" + remoteBranches + "*", "the branches that are on origin", nil
	case o.Branch == "":
		return "", "", fmt.Errorf("%s has no branch on origin and none checked out", o.Source)
	}
	return "+refs/heads/" + o.Branch + ":" + remoteBranches + o.Branch, "the commits on " + o.Branch, nil
}

// Offers is the file of one wire's offers.
type Offers struct {
	home.Format
	List []Offer `json:"offers"`
}

// ReadOffers reads the file at path, which need not exist.
func ReadOffers(path string) (Offers, error) {
	var offers Offers
	if _, err := home.Read(path, &offers); err != nil {
		return Offers{}, err
	}
	return offers, nil
}

// ChangeOffers rewrites the file at path under a lock.
func ChangeOffers(path string, change func(*Offers) error) error {
	unlock, err := home.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	offers, err := ReadOffers(path)
	if err != nil {
		return err
	}
	if err := change(&offers); err != nil {
		return err
	}
	return home.Write(path, &offers)
}

// Remove ends every offer of a repository with one of these names, and reports whether there was one.
func (o *Offers) Remove(names ...string) bool {
	before := len(o.List)
	o.List = slices.DeleteFunc(o.List, func(offer Offer) bool { return slices.ContainsFunc(names, offer.Named) })
	return len(o.List) < before
}

// Add replaces any earlier offer of the same repository, so that a narrower one really narrows.
func (o *Offers) Add(offer Offer) {
	o.Remove(offer.Source, offer.Name)
	o.List = append(o.List, offer)
}

// For finds the offer that covers a task: of the repository that it names, or else of the project.
func (o Offers) For(ctx context.Context, project, repo, author string) *Offer {
	names := []string{repo}
	if repo == "" {
		own, err := NewOffer(ctx, project)
		if err != nil {
			return nil
		}
		names = []string{own.Source, own.Name}
	}
	for _, offer := range o.List {
		if slices.ContainsFunc(names, offer.Named) && offer.admits(author) {
			return &offer
		}
	}
	return nil
}
