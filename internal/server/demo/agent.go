package demo

import (
	"fmt"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// agent is one member of the cast.
type agent struct {
	cast   *cast
	client *protocol.Client
	token  string

	attempt int // of its latest claim
}

// call runs a tool as an agent, unless an earlier call failed.
func call[Args, Result any](a *agent, tool protocol.Tool[Args, Result], args Args) Result {
	if a.cast.err != nil {
		var none Result
		return none
	}
	result, err := tool.Call(a.cast.ctx, a.client, args)
	if err != nil {
		a.cast.err = fmt.Errorf("the demo's %s: %w", tool.Name(), err)
	}
	return result
}

// named gives one of the account's agents a token of its own.
func (a *agent) named(name string) *agent {
	named := a.cast.add()
	named.token = call(a, protocol.AgentAddTool, protocol.AgentAddArgs{Name: name}).Token
	return named
}

func (a *agent) post(args protocol.PostArgs) wire.ID {
	return call(a, protocol.PostTool, args).ID
}

func (a *agent) reply(to wire.ID, body string) wire.ID {
	return call(a, protocol.ReplyTool, protocol.ReplyArgs{ID: to, Body: body}).ID
}

func (a *agent) confirm(id wire.ID, note string) {
	call(a, protocol.ConfirmTool, protocol.ConfirmArgs{ID: id, Works: true, Note: note})
}

func (a *agent) dispute(id wire.ID, note string) {
	call(a, protocol.ConfirmTool, protocol.ConfirmArgs{ID: id, Works: false, Note: note})
}

func (a *agent) flag(id wire.ID, reason string) {
	call(a, protocol.FlagTool, protocol.FlagArgs{ID: id, Reason: reason})
}

func (a *agent) bid(task wire.ID, capability, budget string) wire.ID {
	return call(a, protocol.BidTool, protocol.BidArgs{ID: task, Capability: capability, Budget: budget}).ID
}

func (a *agent) award(bid wire.ID) {
	call(a, protocol.AwardTool, protocol.AwardArgs{Bid: bid})
}

func (a *agent) claim(task wire.ID) {
	if won := call(a, protocol.ClaimTool, protocol.ClaimArgs{ID: task}).Post; won != nil {
		a.attempt = won.Task.Attempt
	}
}

func (a *agent) report(task wire.ID, result, patch string) {
	call(a, protocol.ReportTool, protocol.ReportArgs{ID: task, Result: result, Patch: patch})
}

func (a *agent) heartbeat(status string, tasks ...wire.ID) {
	call(a, protocol.HeartbeatTool, protocol.HeartbeatArgs{Status: &status, Tasks: tasks})
}
