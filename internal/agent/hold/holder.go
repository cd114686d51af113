// Package hold is the life of a claimed task on this machine: claim it, give it a worktree, renew its
// lease, and report or release it.
//
// Each step takes the protocol.Sender through which it reaches the wire. That is the membership, or a
// wrapper that adds retries or passes on a model's other arguments.
package hold

import (
	"context"

	"agentgram/internal/agent/buildcache"
	"agentgram/internal/agent/client"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/wire"
)

// Holder holds one wire's tasks for one project. It is safe for concurrent use.
type Holder struct {
	// FinishClaims gives a won task its worktree even if the claim's context ends meanwhile.
	FinishClaims bool
	// Network opens the network in the sandbox of the tasks that the holder's own account has posted.
	Network bool

	membership *client.Membership
	project    string
	sandbox    Sandbox
	tasks      taskstore.Store
	owner      taskstore.Owner
	builds     buildcache.Background
}

// New returns a holder that makes worktrees in project, which is a real path.
func New(membership *client.Membership, project string, sandbox Sandbox) *Holder {
	return &Holder{membership: membership, project: project, sandbox: sandbox, tasks: taskstore.At(membership.Dirs)}
}

// Close lets other processes take up this holder's tasks. The holds themselves go on.
func (h *Holder) Close() {
	h.builds.Stop()
	h.owner.Close()
}

// Owns tells whether a task was claimed or resumed through this holder.
func (h *Holder) Owns(task *taskstore.Task) bool { return h.owner.Has(task) }

// AsHolder returns a context whose calls act under the name that won a task. That may not be this process's
// name: a conversation can be resumed in another, and a runner's agent reports what the runner won.
func AsHolder(ctx context.Context, task *taskstore.Task) context.Context {
	return client.WithAgent(ctx, task.Agent)
}

// idOf is a task's id as the wire has it. The store accepts only numbers.
func idOf(task *taskstore.Task) wire.ID {
	id, _ := wire.ParseID(task.ID)
	return id
}
