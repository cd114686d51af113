package session

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/coder/acp-go-sdk"
)

// client is our end of the protocol. Before its first turn it hears nothing and permits nothing.
type client struct {
	unsupported
	turn  atomic.Pointer[openTurn]
	pulse *pulse
	// approved is Launch.Approved.
	approved func(callID string) bool
}

func (c *client) SessionUpdate(_ context.Context, notification acp.SessionNotification) error {
	c.hear(notification.Update)
	return nil
}

func (c *client) hear(update acp.SessionUpdate) {
	if turn := c.turn.Load(); turn != nil {
		turn.hear(update)
	}
	c.pulse.beat()
}

// RequestPermission never picks an "always" option, which would outlast the decision.
func (c *client) RequestPermission(
	ctx context.Context, r acp.RequestPermissionRequest,
) (acp.RequestPermissionResponse, error) {
	cancelled := acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}
	turn := c.turn.Load()
	if turn == nil {
		return cancelled, nil
	}

	allowed := c.approved != nil && c.approved(string(r.ToolCall.ToolCallId))
	if !allowed {
		allowed = c.permit(ctx, turn.request(r.ToolCall)).Allowed
	}

	kind := acp.PermissionOptionKindRejectOnce
	if allowed {
		kind = acp.PermissionOptionKindAllowOnce
	}
	at := slices.IndexFunc(r.Options, func(option acp.PermissionOption) bool { return option.Kind == kind })
	if at < 0 || turn.ctx.Err() != nil {
		return cancelled, nil //nolint:nilerr // the protocol wants this answer once the turn is cancelled
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(r.Options[at].OptionId)}, nil
}

// permit decides on a call in or after the latest turn. The question is dropped when the session is stopped.
func (c *client) permit(ctx context.Context, request Request) Decision {
	turn := c.turn.Load()
	if turn == nil {
		return Decision{}
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(turn.ctx, cancel)
	defer stopWatching()

	done := c.pulse.asking()
	defer done()

	request.Reason = turn.progress().Said
	decision := turn.permit(ctx, request)
	if turn.ctx.Err() != nil {
		return Decision{}
	}
	return decision
}
