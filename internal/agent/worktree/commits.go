package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
)

// OfferCommit adds a commit of the repository that holds dir, pushed or not, to the offers in the file at path.
// The commits that were offered before stay, since a plan keeps its base. An empty prepare keeps the earlier one.
//
// The offer goes by its folder and not by its origin, so that two clones of one repository stay apart.
func OfferCommit(ctx context.Context, path, dir, revision, prepare string) (Offer, error) {
	folder, err := folderOffer(ctx, dir)
	if err != nil {
		return Offer{}, err
	}
	commit, found := git.Repo{Dir: folder.Source}.Commit(ctx, revision)
	if !found {
		return Offer{}, fmt.Errorf("%s has no commit %s", folder.Source, revision)
	}

	offer := Offer{Source: folder.Source, Prepare: prepare, Commits: []string{commit}}
	if err := offer.Check(ctx); err != nil {
		return Offer{}, err
	}
	err = ChangeOffers(path, func(offers *Offers) error {
		for _, earlier := range offers.List {
			if earlier.Source == offer.Source {
				offer.inherit(earlier)
			}
		}
		offers.Add(offer)
		return nil
	})
	return offer, err
}

func (o *Offer) inherit(earlier Offer) {
	others := slices.DeleteFunc(slices.Clone(earlier.Commits), func(commit string) bool { return commit == o.Commit() })
	o.Commits = append(others, o.Commits...)
	o.Authors = earlier.Authors
	if o.Prepare == "" {
		o.Prepare = earlier.Prepare
	}
}

// Commit is the commit that was offered last, or "" for an offer of branches.
func (o Offer) Commit() string {
	if len(o.Commits) == 0 {
		return ""
	}
	return o.Commits[len(o.Commits)-1]
}

// commitRefspecs leaves out the commits that git has collected as garbage since they were offered.
func (o Offer) commitRefspecs(ctx context.Context) ([]string, error) {
	folder := git.Repo{Dir: o.Source}.WithStdin(strings.Join(o.Commits, "\n") + "\n")
	objects, err := folder.Run(ctx, "cat-file", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return nil, err
	}

	var refspecs []string
	for line := range strings.SplitSeq(objects, "\n") {
		commit, exists := strings.CutSuffix(line, " commit")
		if !exists {
			continue
		}
		refspecs = append(refspecs, commit+":"+remoteBranches+"offered/"+commit)
		if commit == o.Commit() {
			refspecs = append(refspecs, commit+":"+remoteBranches+"HEAD")
		}
	}
	if len(refspecs) == 0 {
		return nil, errors.New("it no longer has any of the commits that were offered")
	}
	return refspecs, nil
}
