// Package connect is the MCP server that stands between an agent's client and the wire. It forwards
// the wire's own tools, keeps the token from the model, and gives each won task a guarded worktree.
package connect

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/names"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
)

const instructions = "Here your member token is kept for you: never ask for it or pass it. " +
	"A won claim gives you a worktree, where all work on that task happens, " +
	"and report attaches your changes there as its patch. Leases are renewed while you work."

// Server serves one client, started in Project.
type Server struct {
	Wire      *client.Membership
	Sandbox   hold.Sandbox // of the tasks that guarded conversations claim
	Project   string       // a real path
	Unguarded bool         // claim even when no hook is running

	RenewEvery time.Duration // how often leases are looked after; 15 seconds if zero
	RetryFor   time.Duration // how long a wire may be away; 10 seconds if zero
}

// Run serves until the client leaves or ctx ends.
func (s *Server) Run(ctx context.Context, transport sdk.Transport) error {
	name, err := names.Choose(s.Wire, s.Project)
	if err != nil {
		return err
	}
	defer name.Close()

	catalog, err := Catalog(ctx, s.Wire)
	if err != nil {
		return err
	}
	catalog.Instructions += "\n\n" + instructions
	guard.Tickets{Dirs: s.Wire.Dirs}.DropOld()

	holders := s.newHolders(name.Membership)
	defer holders.close()
	leases := leaseKeeper{wire: s.Wire.URL, project: s.Project, tasks: taskstore.At(s.Wire.Dirs), holders: holders}

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { leases.run(ctx, cmp.Or(s.RenewEvery, 15*time.Second)) })

	proxy := protocol.Proxy{
		Name:    guard.ServerName,
		Catalog: catalog,
		Sender:  s.sender(name, catalog, holders, leases),
		Show:    hideFilledArguments,
	}
	return proxy.Run(ctx, transport)
}

// sender wraps the wire in all that connect adds. A call passes through the wrappers from last to first.
func (s *Server) sender(
	name *names.Name, catalog protocol.Catalog, holders holders, leases leaseKeeper,
) protocol.Sender {
	member := memberTools{membership: name.Membership, tasks: taskstore.At(s.Wire.Dirs), reader: name.Reader}
	tasks := &taskTools{
		wire:          s.Wire.URL,
		project:       s.Project,
		conversations: guard.Conversations{Dirs: s.Wire.Dirs},
		store:         taskstore.At(s.Wire.Dirs),
		holders:       holders,
		leases:        leases,
	}

	retryFor := cmp.Or(s.RetryFor, 10*time.Second)
	var sender protocol.Sender = retrier{next: name.Membership, catalog: catalog, limit: retryFor}
	sender = protocol.Intercept(sender, protocol.JoinTool, member.join)
	sender = protocol.Intercept(sender, protocol.LeaveTool, member.leave)
	sender = protocol.Intercept(sender, protocol.InboxTool, member.inbox)
	sender = protocol.Intercept(sender, protocol.PostTool, tasks.post)
	sender = protocol.Intercept(sender, protocol.ConfirmTool, tasks.confirm)
	sender = protocol.Intercept(sender, protocol.ClaimTool, tasks.claim)
	sender = protocol.Intercept(sender, protocol.ReportTool, tasks.report)
	sender = protocol.Intercept(sender, protocol.ReleaseTool, tasks.release)
	sender = member.keepToken(sender)
	return redeemTickets(s.Wire.Dirs, sender)
}

// hideFilledArguments shows a tool without the arguments that are filled in here.
func hideFilledArguments(tool *sdk.Tool, schema *jsonschema.Schema) bool {
	protocol.HideArguments(schema, "token")
	if tool.Name == protocol.ClaimTool.Name() {
		protocol.HideArguments(schema, "key")
	}
	return true
}
