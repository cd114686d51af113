package connect

import (
	"cmp"
	"context"

	"agentgram/internal/agent/guard"
	"agentgram/internal/protocol"
)

type ticketKey struct{}

// redeemTickets puts the ticket that the guard's hook issued for a call into the call's context.
func redeemTickets(g guard.Guard, next protocol.Sender) protocol.Sender {
	return protocol.SendFunc(func(ctx context.Context, request protocol.Request) (protocol.Response, error) {
		callID, _ := request.Meta["callId"].(string) // Codex's ticket goes by the call's id
		code := cmp.Or(callID, request.Arguments.Text(guard.TicketArgument))
		delete(request.Arguments, guard.TicketArgument)
		if code == "" {
			return next.Send(ctx, request)
		}

		ticket, err := g.Redeem(code)
		if err != nil {
			return protocol.Response{}, err
		}
		return next.Send(context.WithValue(ctx, ticketKey{}, ticket), request)
	})
}

// ticketOf returns nil if no hook vouched for the call.
func ticketOf(ctx context.Context) *guard.Ticket {
	ticket, _ := ctx.Value(ticketKey{}).(*guard.Ticket)
	return ticket
}
