package guard

import (
	"context"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

// Guard leads to one user's conversations, tickets and tasks.
type Guard struct {
	Dirs home.Dirs
	Self string
}

// New returns the current user's guard.
func New() (Guard, error) {
	hook, err := newHook()
	return Guard(hook), err
}

func (g Guard) Tasks() taskstore.Store                        { return taskstore.At(g.Dirs) }
func (g Guard) Conversation(id string) (*Conversation, error) { return Conversations{g.Dirs}.Get(id) }
func (g Guard) TurnOff(id string) error                       { return Conversations{g.Dirs}.TurnOff(id) }
func (g Guard) Held(c *Conversation) (*taskstore.Task, error) { return Conversations{g.Dirs}.Held(c) }
func (g Guard) LockConversation(id string) (func(), error)    { return Conversations{g.Dirs}.Lock(id) }
func (g Guard) Redeem(code string) (*Ticket, error)           { return Tickets{g.Dirs}.Redeem(code) }
func (g Guard) DropOldTickets()                               { Tickets{g.Dirs}.DropOld() }

func (g Guard) TurnOn(id string, client Client, project string, task *taskstore.Task) (*Conversation, error) {
	return Conversations{g.Dirs}.TurnOn(id, client, project, task)
}

func (g Guard) Confine(ctx context.Context, task *taskstore.Task, privateHome string, p sandbox.Process) error {
	return confine.Runner(g).Confine(ctx, task, privateHome, p)
}
