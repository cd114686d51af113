package hold

import (
	"context"
	"slices"

	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
)

// noRepo stands in `repos` when nothing is offered, since an empty list would let every repository pass.
const noRepo = "nothing.invalid/is/offered"

// search is what a claim by pattern asks the wire for.
type search struct {
	patterns []protocol.ClaimArgs
	// unreachable is the *MachineError of an offer whose tasks the patterns leave out.
	unreachable error
}

// searchFor tries the machine, and every offer that a task which args asks for could need.
func (h *Holder) searchFor(ctx context.Context, sender protocol.Sender, args protocol.ClaimArgs) (search, error) {
	if args.Plan != 0 {
		return search{patterns: []protocol.ClaimArgs{args}}, h.readyForPlan(ctx, sender, args.Plan)
	}
	if err := h.ready(ctx); err != nil {
		return search{}, err
	}
	offers, err := h.offers()
	if err != nil {
		return search{}, &MachineError{Err: err}
	}

	var found search
	var reachable []worktree.Offer
	for _, offer := range offersTo(offers, args.Authors) {
		err := machineFault(ctx, checkOffers(ctx, offer))
		switch {
		case err == nil:
			reachable = append(reachable, offer)
		case ctx.Err() != nil, offer.IsOf(ctx, h.project):
			// A task that names no repository needs the project's offer, and no pattern can leave those out.
			return search{}, err
		default:
			found.unreachable = err
		}
	}

	found.patterns = patternsFor(args, reachable)
	return found, nil
}

// patternsFor returns the patterns that win what args asks for, less the tasks whose repository is not
// among the offers, or is not offered to their author.
func patternsFor(args protocol.ClaimArgs, offers []worktree.Offer) []protocol.ClaimArgs {
	if len(args.Tags)+len(args.Authors)+len(args.Repos) == 0 {
		return []protocol.ClaimArgs{args} // the wire says what is missing
	}

	var patterns []protocol.ClaimArgs
	general := args
	general.Repos = nil
	for _, offer := range offers {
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
	return append(patterns, general)
}

// admitted narrows a pattern's authors to those who may see an offer. None means anyone, in both lists.
func admitted(offer worktree.Offer, authors []string) []string {
	if len(authors) == 0 {
		return offer.Authors
	}
	return slices.DeleteFunc(slices.Clone(authors), func(author string) bool { return !offer.Admits(author) })
}
