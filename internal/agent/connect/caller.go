package connect

import (
	"context"
	"strings"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// holders hold the tasks of this server's calls.
type holders struct {
	guarded   *hold.Holder
	unguarded *hold.Holder // for calls without a ticket; nil unless the owner allows them
}

func (s *Server) newHolders(membership *client.Membership) holders {
	h := holders{guarded: s.newHolder(membership, s.Sandbox)}
	if s.Unguarded {
		h.unguarded = s.newHolder(membership, hold.Unconfined{})
	}
	return h
}

func (s *Server) newHolder(membership *client.Membership, sandbox hold.Sandbox) *hold.Holder {
	holder := hold.New(membership, s.Project, sandbox)
	holder.FinishClaims = true // a client may give up on a call while the prepare command runs
	return holder
}

func (h holders) close() {
	h.guarded.Close()
	if h.unguarded != nil {
		h.unguarded.Close()
	}
}

// caller is who made a call about a task.
type caller struct {
	holder       *hold.Holder
	ticket       *guard.Ticket       // nil if no hook vouched for the call
	id           string              // of the conversation, or of its parent for a fork; "" without a ticket
	conversation *guard.Conversation // nil until it is guarded
}

func (t *taskTools) callerOf(ctx context.Context) (caller, error) {
	c := caller{holder: t.holders.guarded, ticket: ticketOf(ctx)}
	if c.ticket == nil {
		if t.holders.unguarded != nil {
			c.holder = t.holders.unguarded
		}
		return c, nil
	}

	var err error
	c.id = c.ticket.Conversation
	c.conversation, err = t.conversations.Get(c.id)
	if c.conversation != nil {
		c.id = c.conversation.ID
	}
	return c, err
}

// taskFor finds this project's latest work on a task, or nil. It refuses what another live agent is working on:
// the wire cannot, since a task is acted on under the name that won it, whoever takes it up.
func (t *taskTools) taskFor(c caller, id wire.ID) (*taskstore.Task, error) {
	path := worktree.Path(t.project, id.String())
	if c.conversation != nil && strings.HasSuffix(c.conversation.Worktree, "/"+id.String()) {
		path = c.conversation.Worktree // it may have been started or resumed in another folder
	}
	task, err := t.store.Latest(path)
	if err != nil || task == nil || task.Wire != t.wire {
		return nil, err
	}

	isCallers := (c.id != "" && task.Conversation == c.id) || c.holder.Owns(task)
	if isCallers || task.Finished {
		return task, nil
	}
	isOwned, err := task.IsOwned()
	if err != nil {
		return nil, err
	}
	if isOwned {
		return nil, protocol.Refuse(wire.Conflict,
			"Another agent of your account is working on task %s in this project. Leave it to that one.", id)
	}
	return task, nil
}
