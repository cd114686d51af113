package hold

import (
	"context"
	"slices"

	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
)

// noRepo stands in `repos` when nothing is offered, since an empty list would let every repository pass.
const noRepo = "nothing.invalid/is/offered"

// patternsFor tries the machine, and returns the patterns that win what args asks for, less the tasks whose
// repository is not offered to their author.
func (h *Holder) patternsFor(
	ctx context.Context, sender protocol.Sender, args protocol.ClaimArgs,
) ([]protocol.ClaimArgs, error) {
	if args.Plan != 0 {
		return []protocol.ClaimArgs{args}, h.readyForPlan(ctx, sender, args.Plan)
	}
	if err := h.readyForPattern(ctx, args.Authors); err != nil {
		return nil, err
	}
	if len(args.Tags)+len(args.Authors)+len(args.Repos) == 0 {
		return []protocol.ClaimArgs{args}, nil // the wire says what is missing
	}

	offers, err := h.offers()
	if err != nil {
		return nil, &MachineError{Err: err}
	}

	var patterns []protocol.ClaimArgs
	general := args
	general.Repos = nil
	for _, offer := range offers.List {
		if len(args.Repos) > 0 && !slices.ContainsFunc(args.Repos, offer.Named) {
			continue
		}

		authors := admitted(offer, args.Authors)
		switch {
		case len(authors) == len(args.Authors):
			general.Repos = append(general.Repos, offer.Repo())
		case len(authors) > 0:
			narrow := args
			narrow.Authors = authors
			narrow.Repos = []string{offer.Repo()}
			patterns = append(patterns, narrow)
		}
	}

	if len(general.Repos) == 0 {
		general.Repos = []string{noRepo}
	}
	return append(patterns, general), nil
}

// admitted narrows a pattern's authors to those who may see an offer. None means anyone, in both lists.
func admitted(offer worktree.Offer, authors []string) []string {
	if len(authors) == 0 {
		return offer.Authors
	}
	return slices.DeleteFunc(slices.Clone(authors), func(author string) bool { return !offer.Admits(author) })
}
