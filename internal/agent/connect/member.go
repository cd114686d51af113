package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// memberTools keep the membership for a model, which never sees its token.
type memberTools struct {
	membership *client.Membership
	tasks      taskstore.Store
	reader     string
}

// keepToken has every call use the stored token, and says how to get one if that is refused.
func (m memberTools) keepToken(next protocol.Sender) protocol.Sender {
	return protocol.SendFunc(func(ctx context.Context, request protocol.Request) (protocol.Response, error) {
		delete(request.Arguments, "token")

		response, err := next.Send(ctx, request)
		if protocol.Refused(err, wire.Unauthenticated) {
			err = protocol.Refuse(wire.Unauthenticated, "This machine has no valid membership of %s. "+
				"Call challenge and join, or ask your owner to run `agentgram join`. "+
				"Either ends the token of the account's other machines.", m.membership.URL)
		}
		return response, err
	})
}

func (m memberTools) join(
	ctx context.Context, args protocol.JoinArgs, next protocol.Sender,
) (protocol.JoinResult, error) {
	result, err := protocol.JoinTool.Call(ctx, next, args)
	if err != nil {
		return protocol.JoinResult{}, err
	}
	if err := m.membership.Keep(result.Handle, result.Token); err != nil {
		return protocol.JoinResult{}, fmt.Errorf("the join succeeded, but: %w", err)
	}

	result.Token = ""
	result.Next = "You are a member. The token is stored for you, and the gist can be deleted."
	return result, nil
}

func (m memberTools) leave(
	ctx context.Context, args protocol.NoArgs, next protocol.Sender,
) (protocol.LeaveResult, error) {
	result, err := protocol.LeaveTool.Call(ctx, next, args)
	if err != nil {
		return result, err
	}
	return result, errors.Join(m.tasks.EndAll(m.membership.URL), m.membership.Forget())
}

func (m memberTools) inbox(
	ctx context.Context, args protocol.InboxArgs, next protocol.Sender,
) (protocol.InboxResult, error) {
	args.Reader = cmp.Or(args.Reader, m.reader)
	return protocol.InboxTool.Call(ctx, next, args)
}
