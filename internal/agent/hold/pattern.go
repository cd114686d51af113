package hold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// givenBack is a task that a pattern won and a fault of the machine sent back. The wire passes over
// what an agent has released, so the pattern's next claim asks for it by id.
type givenBack struct {
	home.Format
	ID wire.ID `json:"id"`
}

func (h *Holder) givenBackPath(pattern protocol.ClaimArgs) string {
	asked := fmt.Sprintf("%q %q %q %q %s", h.project, pattern.Tags, pattern.Authors, pattern.Repos, pattern.Plan)
	name := home.Key(asked)
	return h.membership.File(filepath.Join("given-back", name+".json"))
}

func (h *Holder) claimByPattern(ctx context.Context, sender protocol.Sender, args protocol.ClaimArgs) (Claim, error) {
	search, err := h.searchFor(ctx, sender, args)
	if err != nil {
		return Claim{}, err
	}
	path := h.givenBackPath(args)

	claim, err := h.retake(ctx, sender, path, args.Key)
	if claim.Task != nil || err != nil {
		return claim, err
	}

	claim, err = h.takeAny(ctx, sender, search.patterns)
	if fault, ok := errors.AsType[*MachineError](err); ok {
		_ = home.Write(path, &givenBack{ID: fault.GivenBack}) // the fault may be a full disk
	}
	if claim.Task == nil && err == nil {
		return claim, search.unreachable
	}
	return claim, err
}

// takeAny tries each pattern in turn. A call can wait for only one, so the others are tried again now and then.
func (h *Holder) takeAny(ctx context.Context, sender protocol.Sender, patterns []protocol.ClaimArgs) (Claim, error) {
	const longestWait = 5

	if len(patterns) == 1 {
		return h.take(ctx, sender, patterns[0], h.project)
	}

	left := min(patterns[0].WaitSeconds, int(protocol.MaxWait.Seconds()))
	for {
		wait := min(left, longestWait)
		for i, pattern := range patterns {
			pattern.WaitSeconds = 0
			if i == len(patterns)-1 {
				pattern.WaitSeconds = wait
			}

			claim, err := h.take(ctx, sender, pattern, h.project)
			if claim.Task != nil || err != nil {
				return claim, err
			}
		}

		left -= wait
		if left <= 0 {
			return Claim{}, nil
		}
	}
}

// retake claims the task that is recorded at path. It wins nothing if there is none, or it has gone to another.
func (h *Holder) retake(ctx context.Context, sender protocol.Sender, path, key string) (Claim, error) {
	var record givenBack
	found, _ := home.Read(path, &record) // a damaged record only leaves the task passed over
	if !found {
		return Claim{}, nil
	}

	claim, err := h.take(ctx, sender, protocol.ClaimArgs{ID: record.ID, Key: key}, h.project)
	_, isTaskError := errors.AsType[*TaskError](err)
	isGone := err != nil && protocol.Settled(err) && !protocol.Refused(err, wire.RateLimited)
	if err == nil || isTaskError || isGone {
		_ = os.Remove(path) // or else the next claim asks once more
	}
	if isGone {
		return Claim{}, nil
	}
	return claim, err
}
