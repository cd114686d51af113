package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
)

// fetchInto copies what the offer publishes into the new repository at dir. It fetches rather than
// clones: a local clone would copy or link every object, published or not.
func (o Offer) fetchInto(ctx context.Context, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()

	scope, err := o.scope(ctx)
	if err != nil {
		return err
	}

	var refspecs []string
	switch scope {
	case allBranches:
		return o.fetchURL(ctx, dir)
	case offeredBranch:
		refspecs = []string{"+refs/heads/" + o.Branch + ":" + remoteBranches + o.Branch}
	case offeredCommits:
		refspecs, err = o.commitRefspecs(ctx)
	case originBranches:
		refspecs, err = updateFolder(ctx, git.Repo{Dir: o.Source})
	}
	if err != nil {
		return err
	}
	return fetchLocal(ctx, dir, o.Source, refspecs, scope == offeredBranch)
}

// fetchURL runs with the owner's git config, which holds their credentials.
func (o Offer) fetchURL(ctx context.Context, dir string) error {
	refspecs := []string{"+refs/heads/*:" + remoteBranches + "*", "+HEAD:" + remoteBranches + "HEAD"}
	if err := fetch(ctx, git.Repo{Dir: dir}, o.Source, refspecs, "--update-shallow"); err != nil {
		return err
	}
	// The reflog records the source, and any password in it.
	return os.RemoveAll(filepath.Join(dir, ".git", "logs"))
}

func fetch(ctx context.Context, repo git.Repo, source string, refspecs []string, options ...string) error {
	args := slices.Concat(
		[]string{"fetch", "--quiet", "--stdin", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"},
		options,
		[]string{"--", source},
	)
	_, err := repo.WithStdin(strings.Join(refspecs, "\n")+"\n").Run(ctx, args...)
	return err
}

// updateFolder fetches the owner's folder from origin, and returns the refspecs of what it has from there.
func updateFolder(ctx context.Context, folder git.Repo) ([]string, error) {
	// Git would also apply the folder's other refspecs, which can overwrite and prune its own branches.
	options := []string{"--refmap=", "--prune", "--no-prune-tags"}
	tracked := trackingRefspecs(ctx, folder)
	err := fetch(ctx, folder, "origin", tracked, options...)
	if err != nil {
		// Two fetches at once compete for the same refs, and one of them fails.
		err = fetch(ctx, folder, "origin", tracked, options...)
	}
	if err != nil {
		return nil, err
	}

	tags, err := pushedTags(ctx, folder)
	return append(tags, "+"+remoteBranches+"*:"+remoteBranches+"*"), err
}

// trackingRefspecs say which of origin's branches the folder follows.
func trackingRefspecs(ctx context.Context, folder git.Repo) []string {
	configured, _ := folder.Run(ctx, "config", "--get-all", "remote.origin.fetch") // it may have none

	var refspecs []string
	for refspec := range strings.FieldsSeq(configured) {
		if strings.Contains(refspec, ":"+remoteBranches) || strings.HasPrefix(refspec, "^") {
			refspecs = append(refspecs, refspec)
		}
	}
	if len(refspecs) == 0 {
		return []string{"+refs/heads/*:" + remoteBranches + "*"}
	}
	return refspecs
}

// pushedTags are the refspecs of the folder's tags that origin has too. The others are private.
func pushedTags(ctx context.Context, folder git.Repo) ([]string, error) {
	remote, err := listRemote(ctx, folder, "--tags", "origin")
	if err != nil {
		return nil, err
	}
	onOrigin := map[string]bool{}
	for line := range strings.SplitSeq(remote, "\n") {
		onOrigin[line] = true
	}

	local, err := folder.Run(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)", "refs/tags/")
	var refspecs []string
	for line := range strings.SplitSeq(local, "\n") {
		_, tag, found := strings.Cut(line, "\t")
		if found && onOrigin[line] {
			refspecs = append(refspecs, "+"+tag+":"+tag)
		}
	}
	return refspecs, err
}
