package plan

import (
	"context"
	"errors"
	"fmt"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/worktree"
)

var errNoCommit = errors.New("a plan starts from a commit, and this folder has none: commit your files first")

// Source returns the offer through which a wire's tasks see the plan's repository, and the commit from which a new
// plan starts. That is HEAD, and the offer must publish it.
func (f *File) Source(ctx context.Context, membership *client.Membership) (worktree.Offer, string, error) {
	base, ok := git.Repo{Dir: f.Project}.Commit(ctx, "HEAD")
	if f.Project == "" || !ok {
		return worktree.Offer{}, "", errNoCommit
	}

	offer, err := f.Offer(ctx, membership)
	if err != nil {
		return worktree.Offer{}, "", err
	}
	return offer, base, offer.CheckPublishes(ctx, f.Project, base)
}

// Offer returns the offer through which the account's own tasks see the plan's repository.
func (f *File) Offer(ctx context.Context, membership *client.Membership) (worktree.Offer, error) {
	who, err := membership.Whoami(ctx)
	if err != nil {
		return worktree.Offer{}, err
	}
	offers, err := worktree.ReadOffers(membership.OffersFile())
	if err != nil {
		return worktree.Offer{}, err
	}
	offer := offers.For(ctx, f.Project, "", who.Handle)
	if offer == nil {
		return worktree.Offer{}, fmt.Errorf("%s is not offered to your own tasks on %s, so no step could see it. "+
			"Run `agentgram offer --wire %[2]s` in it; results on that wire may be public", f.Project, membership.URL)
	}
	return *offer, nil
}
