package hold

import (
	"context"
	"fmt"
	"slices"

	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
)

// Ready returns a *MachineError if a task could not be worked on now.
func (h *Holder) Ready(ctx context.Context) error {
	offers, err := h.offers()
	if err != nil {
		return &MachineError{Err: err}
	}
	return h.ready(ctx, offers.List...)
}

// offersTo returns every offer that a task by one of these authors, or by anyone, could name.
func offersTo(offers worktree.Offers, authors []string) []worktree.Offer {
	var possible []worktree.Offer
	for _, offer := range offers.List {
		if len(authors) == 0 || slices.ContainsFunc(authors, offer.Admits) {
			possible = append(possible, offer)
		}
	}
	return possible
}

// readyForTask tries only the offer that covers this task.
func (h *Holder) readyForTask(ctx context.Context, thread protocol.ThreadResult) error {
	headers, err := thread.Headers()
	if err != nil {
		return &MachineError{Err: err}
	}
	offers, err := h.offers()
	if err != nil {
		return &MachineError{Err: err}
	}

	offer := offers.For(ctx, h.project, headers.Repo, thread.Post.Author)
	if offer == nil {
		return h.ready(ctx)
	}
	return h.ready(ctx, *offer)
}

func (h *Holder) ready(ctx context.Context, offers ...worktree.Offer) error {
	return machineFault(ctx, h.checkMachine(ctx, offers))
}

// machineFault blames the machine for a failed check, unless the check was cancelled.
func machineFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return &MachineError{Err: err}
	}
	return nil
}

func (h *Holder) checkMachine(ctx context.Context, offers []worktree.Offer) error {
	if err := h.sandbox.Check(ctx); err != nil {
		return err
	}
	if err := worktree.MakeRoom(h.project); err != nil {
		return err
	}
	return checkOffers(ctx, offers...)
}

func checkOffers(ctx context.Context, offers ...worktree.Offer) error {
	for _, offer := range offers {
		if err := offer.Check(ctx); err != nil {
			return fmt.Errorf("%w\nIf that is to last, `agentgram offer --remove` ends the offer", err)
		}
	}
	return nil
}

func (h *Holder) offers() (worktree.Offers, error) {
	return worktree.ReadOffers(h.membership.OffersFile())
}
