package worktree

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentgram/internal/agent/git"
)

const (
	remoteBranches = "refs/remotes/origin/"

	listTimeout  = 20 * time.Second
	fetchTimeout = 10 * time.Minute
)

// scope is which of a repository's branches tasks see.
type scope int

const (
	allBranches    scope = iota // of a URL
	originBranches              // of a folder, so that unpushed work stays private
	offeredBranch               // of a folder that has nothing on origin
	offeredCommits              // of a folder, whether they are pushed or not
)

func (o Offer) scope(ctx context.Context) (scope, error) {
	if !o.IsFolder() {
		return allBranches, nil
	}
	if len(o.Commits) > 0 {
		return offeredCommits, nil
	}

	pushed, err := hasOriginBranches(ctx, git.Repo{Dir: o.Source})
	switch {
	case err != nil:
		return 0, err
	case pushed:
		return originBranches, nil
	case o.Pushed:
		return 0, errors.New("it no longer has branches from origin, and its own stay private: offer it again")
	case o.Branch == "":
		return 0, errors.New("it has no branch on origin and none checked out")
	}
	return offeredBranch, nil
}

func hasOriginBranches(ctx context.Context, repo git.Repo) (bool, error) {
	first, err := repo.Run(ctx, "for-each-ref", "--count=1", remoteBranches)
	return first != "", err
}

// Published says in words which branches tasks see.
func (o Offer) Published(ctx context.Context) (string, error) {
	scope, err := o.scope(ctx)
	switch {
	case err != nil:
		return "", err
	case scope == allBranches:
		return "all its branches", nil
	case scope == originBranches:
		return "the branches that are on origin", nil
	case scope == offeredCommits:
		return "the commits that plans were run on", nil
	}
	return "the commits on " + o.Branch, nil
}

// Check says why no worktree could be made from the offer now. It changes nothing.
func (o Offer) Check(ctx context.Context) error {
	if err := o.check(ctx); err != nil {
		return fmt.Errorf("%s cannot be cloned: %w", o, err)
	}
	return nil
}

func (o Offer) check(ctx context.Context) error {
	scope, err := o.scope(ctx)
	if err != nil {
		return err
	}
	if scope == allBranches {
		_, err := listRemote(ctx, git.Repo{}, "--", o.Source, "HEAD")
		return err
	}

	folder := git.Repo{Dir: o.Source}
	if err := checkWhole(ctx, folder); err != nil {
		return err
	}
	if scope == originBranches {
		_, err = listRemote(ctx, folder, "origin", "HEAD")
	}
	return err
}

// checkWhole refuses a folder from which git cannot make an ordinary clone.
func checkWhole(ctx context.Context, folder git.Repo) error {
	// Git exits with 1 when no setting matches.
	promisor, _ := folder.Run(ctx, "config", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`)
	if promisor != "" {
		return errors.New("it is a partial clone, made with --filter, and lacks the files of older commits. " +
			"Offer its URL instead, or a full clone")
	}

	format, err := folder.Run(ctx, "rev-parse", "--show-object-format")
	if err == nil && format != "sha1" {
		return fmt.Errorf("it uses %s object names, and only sha1 is supported", format)
	}
	return err
}

func listRemote(ctx context.Context, repo git.Repo, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()

	refs, err := repo.Run(ctx, append([]string{"ls-remote"}, args...)...)
	if ctx.Err() != nil {
		return "", fmt.Errorf("its origin did not answer: %w", ctx.Err())
	}
	if err != nil {
		return "", fmt.Errorf("its origin cannot be reached: %w", err)
	}
	return strings.TrimSpace(refs), nil
}

// CheckPublishes says why tasks could not start from a commit of the owner's folder, as far as that folder knows.
func (o Offer) CheckPublishes(ctx context.Context, folder, commit string) error {
	scope, err := o.scope(ctx)
	if err != nil {
		return err
	}

	published := []string{"--remotes=origin"}
	switch scope {
	case offeredBranch:
		published = []string{"refs/heads/" + o.Branch}
	case offeredCommits:
		published = o.Commits
	}
	args := append([]string{"rev-list", "--max-count=1", "--ignore-missing", commit, "--not"}, published...)
	private, err := git.Repo{Dir: folder}.Run(ctx, args...)
	switch {
	case err != nil || private == "":
		return err
	case scope == offeredBranch || scope == offeredCommits:
		return fmt.Errorf("commit %.12s is not among those that are offered. Run `agentgram offer` again", commit)
	}
	return fmt.Errorf("commit %.12s is not on origin, and tasks see only what is. Push it first", commit)
}
