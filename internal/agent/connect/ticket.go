package connect

import (
	"cmp"
	"context"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

type ticketKey struct{}

// redeemTickets puts the ticket that the guard's hook issued for a call into the call's context. It refuses a call
// that needs one and has none.
func redeemTickets(dirs home.Dirs, next protocol.Sender) protocol.Sender {
	return protocol.SendFunc(func(ctx context.Context, request protocol.Request) (protocol.Response, error) {
		callID, _ := request.Meta["callId"].(string) // Codex's ticket goes by the call's id
		code := cmp.Or(callID, request.Arguments.Text(guard.TicketArgument))
		delete(request.Arguments, guard.TicketArgument)

		ticket, err := guard.Tickets{Dirs: dirs}.Redeem(code)
		if err != nil {
			return protocol.Response{}, err
		}
		if ticket == nil {
			if err := guard.CheckUnticketed(dirs, request.Client, request.Tool, request.Arguments); err != nil {
				return protocol.Response{}, protocol.Refuse(wire.Forbidden, "Nothing was published: %v.", err)
			}
		}
		return next.Send(context.WithValue(ctx, ticketKey{}, ticket), request)
	})
}

// ticketOf returns nil if no hook vouched for the call.
func ticketOf(ctx context.Context) *guard.Ticket {
	ticket, _ := ctx.Value(ticketKey{}).(*guard.Ticket)
	return ticket
}
