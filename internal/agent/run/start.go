package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/git"
	"agentgram/internal/agent/plan"
	"agentgram/internal/agent/worktree"
)

// start is the code from which the plan's steps begin.
type start struct {
	offer worktree.Offer
	base  string
}

// findStart offers the repository to the personal wire. To any other wire it must have been offered already.
func (r Run) findStart(ctx context.Context) (start, error) {
	var known plan.Known
	var err error
	if !r.New {
		known, err = r.File.Known(ctx, r.Membership)
	}
	if err != nil {
		return start{}, err
	}

	if r.Membership.IsPersonal() {
		_, hasBase := git.Repo{Dir: r.File.Project}.Commit(ctx, known.Base)
		if known.Base != "" && !hasBase {
			return start{}, fmt.Errorf("plan %s started from %.9s, which this repository no longer has. "+
				"Fetch that commit, or start again from HEAD with --new", known.ID, known.Base)
		}

		base := cmp.Or(known.Base, "HEAD")
		offer, err := worktree.OfferCommit(ctx, r.Membership.OffersFile(), r.File.Project, base, r.Prepare)
		return start{offer: offer, base: offer.Commit()}, err
	}

	from := start{base: known.Base}
	if from.base == "" {
		from.offer, from.base, err = r.File.Source(ctx, r.Membership)
	} else {
		from.offer, err = r.File.Offer(ctx, r.Membership)
	}
	if err != nil || r.Prepare == "" {
		return from, err
	}

	from.offer.Prepare = r.Prepare
	return from, worktree.ChangeOffers(r.Membership.OffersFile(), func(offers *worktree.Offers) error {
		offers.Add(from.offer)
		return nil
	})
}

// warnOfUnseen names what the owner's checkout has and the agents' worktrees will not.
func (r Run) warnOfUnseen(ctx context.Context, from start) {
	repo := git.Repo{Dir: r.File.Project}
	if head, _ := repo.Commit(ctx, "HEAD"); head != from.base {
		r.Display.Say(fmt.Sprintf("This plan started from %.9s and stays on it, though HEAD has moved. "+
			"--new starts again from HEAD.", from.base))
	}

	if files := r.uncommitted(ctx, repo); len(files) > 0 {
		names := strings.ReplaceAll(worktree.Some(files), "\n", " ")
		r.Display.Say("Agents will not see these uncommitted changes: " + names)
	}
}

// uncommitted leaves out the plan's own file, whose text the agents get from the wire.
func (r Run) uncommitted(ctx context.Context, repo git.Repo) []string {
	status, _ := repo.Run(ctx, "--no-optional-locks", "status", "--porcelain=v2", "-z", "--no-renames", "-unormal")
	planFile, _ := filepath.Abs(r.File.Path)
	planFile, _ = filepath.EvalSymlinks(planFile)

	// The path is a record's last field, and may hold spaces.
	fields := map[byte]int{'?': 2, '1': 9, 'u': 11}

	var files []string
	for _, record := range git.Records(status) {
		parts := strings.SplitN(record, " ", fields[record[0]])
		if len(parts) == 0 {
			continue
		}
		if name := parts[len(parts)-1]; filepath.Join(r.File.Project, name) != planFile {
			files = append(files, name)
		}
	}
	return files
}
