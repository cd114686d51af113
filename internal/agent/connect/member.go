package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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

// keepToken has every call use the membership's token, and says how to get one if there is none. The wire's own
// words about a dead token stand, since a join would end all the account's others.
func (m memberTools) keepToken(next protocol.Sender) protocol.Sender {
	return protocol.SendFunc(func(ctx context.Context, request protocol.Request) (protocol.Response, error) {
		delete(request.Arguments, "token")
		if err := m.checkRight(request.Tool); err != nil {
			return protocol.Response{}, err
		}

		response, err := next.Send(ctx, request)
		if !protocol.Refused(err, wire.Unauthenticated) {
			return response, err
		}
		if _, missing := m.membership.RequireCredentials(); missing != nil {
			err = protocol.Refuse(wire.Unauthenticated, "Tell your owner that %v.", missing)
		}
		return response, err
	})
}

// checkRight leaves the account's membership alone on a machine that was only handed a token.
func (m memberTools) checkRight(tool string) error {
	ownersTools := []string{protocol.ChallengeTool.Name(), protocol.JoinTool.Name(), protocol.LeaveTool.Name()}
	isHandedToken := m.membership.TokenAgent() != "" || m.membership.HasGivenToken()
	if !isHandedToken || !slices.Contains(ownersTools, tool) {
		return nil
	}
	return protocol.Refuse(wire.Forbidden, "Nothing was changed: you act with a token that your owner gave you, "+
		"and %s would end all the account's tokens. If yours no longer works, ask them for another.", tool)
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
