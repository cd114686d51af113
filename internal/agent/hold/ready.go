package hold

import (
	"context"
	"fmt"
	"slices"

	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
)

// Ready returns a *MachineError if a task could not be worked on now.
func (h *Holder) Ready(ctx context.Context) error { return h.readyForPattern(ctx, nil) }

// readyForPattern tries every offer that a task by one of these authors, or by anyone, could name.
func (h *Holder) readyForPattern(ctx context.Context, authors []string) error {
	offers, err := h.offers()
	if err != nil {
		return &MachineError{Err: err}
	}

	var possible []worktree.Offer
	for _, offer := range offers.List {
		if len(authors) == 0 || slices.ContainsFunc(authors, offer.Admits) {
			possible = append(possible, offer)
		}
	}
	return h.ready(ctx, possible...)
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
	err := h.checkMachine(ctx, offers)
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
