package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

// Conversation is a client's conversation that has seen a task. Its record is what keeps the guard on.
type Conversation struct {
	home.Format
	Session  string    `json:"session"`
	Client   Client    `json:"client,omitempty"`
	Project  string    `json:"project,omitempty"`
	Since    time.Time `json:"since"`
	Worktree string    `json:"worktree,omitempty"` // of its latest task

	ForkOf    string `json:"fork_of,omitempty"`   // the session whose guard it shares
	Undecided bool   `json:"undecided,omitempty"` // a fork whose parent is not known yet
}

func (g Guard) conversationPath(session string) string {
	return g.path(conversationsDir, home.Key(session)+".json")
}

func (g Guard) record(session string) (*Conversation, error) {
	var c Conversation
	found, err := home.Read(g.conversationPath(session), &c)
	if !found {
		return nil, err
	}
	if c.Session != session {
		return nil, fmt.Errorf("%s is damaged", g.conversationPath(session))
	}
	return &c, nil
}

// Conversation returns the record that guards a session, which for a fork is its parent's, or nil.
func (g Guard) Conversation(session string) (*Conversation, error) {
	c, err := g.record(session)
	if c != nil && c.ForkOf != "" {
		return g.record(c.ForkOf)
	}
	return c, err
}

// TurnOn guards a session from now on. A task, if given, becomes that session's alone.
func (g Guard) TurnOn(session string, client Client, project string, task *taskstore.Task) (*Conversation, error) {
	c, err := g.Conversation(session)
	if err != nil {
		return nil, err
	}
	if c == nil || c.Undecided {
		c = &Conversation{Session: session, Client: client, Project: project, Since: time.Now()}
	}
	if task != nil {
		c.Worktree = task.Worktree
		if err := g.Tasks().Update(task, func(t *taskstore.Task) { t.Session = c.Session }); err != nil {
			return nil, err
		}
	}
	return c, home.Write(g.conversationPath(c.Session), c)
}

// TurnOff ends the guard of a session and its forks.
func (g Guard) TurnOff(session string) error { return os.Remove(g.conversationPath(session)) }

// Held returns the task that a conversation holds now, or nil.
func (g Guard) Held(c *Conversation) (*taskstore.Task, error) {
	if c == nil || c.Worktree == "" {
		return nil, nil
	}
	task, err := g.Tasks().Active(c.Worktree)
	if task == nil || task.Session != c.Session {
		return nil, err
	}
	return task, nil
}

// Conversations lists the records, oldest first. The error names those that cannot be read.
func (g Guard) Conversations() (all []*Conversation, err error) {
	entries, err := os.ReadDir(g.path(conversationsDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		var c Conversation
		found, unreadable := home.Read(g.path(conversationsDir, entry.Name()), &c)
		if err = errors.Join(err, unreadable); found && c.ForkOf == "" && !c.Undecided {
			all = append(all, &c)
		}
	}
	slices.SortFunc(all, func(a, b *Conversation) int { return a.Since.Compare(b.Since) })
	return all, err
}

// SessionAt is the latest guarded conversation of the project that holds dir. It does not guess
// between several while that one is at work: it may be a timer's, and the owner may mean another.
func (g Guard) SessionAt(dir string) (string, error) {
	all, unreadable := g.Conversations()
	all = slices.DeleteFunc(all, func(c *Conversation) bool { return !sandbox.Within(c.Project, dir) })
	if len(all) == 0 {
		return "", errors.Join(errors.New("no conversation is guarded in this project: name one that `agentgram guard status` shows"), unreadable)
	}
	latest := all[len(all)-1]
	task, err := g.Held(latest)
	if task != nil && len(all) > 1 {
		return "", fmt.Errorf("the latest of this project's guarded conversations is at work on task %s: name the one that you mean, as `agentgram guard status` shows it", task.ID)
	}
	return latest.Session, err
}

// LockConversation lets one claim at a time decide what a session holds.
func (g Guard) LockConversation(session string) (unlock func(), err error) {
	return home.Lock(g.path(locksDir, home.Key(session)))
}
