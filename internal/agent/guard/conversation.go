package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
)

// Conversation is a client's conversation that has seen a task or run a tick. Its record keeps the guard on.
type Conversation struct {
	home.Format
	ID       string    `json:"session"`
	Client   Client    `json:"client,omitempty"`
	Project  string    `json:"project,omitempty"`
	Since    time.Time `json:"since"`
	Worktree string    `json:"worktree,omitempty"` // of its latest task

	ForkOf    string `json:"fork_of,omitempty"`   // the conversation whose guard it shares
	Undecided bool   `json:"undecided,omitempty"` // a fork whose parent is not known yet
}

// Conversations are the records of one user's guarded conversations.
type Conversations struct{ Dirs home.Dirs }

func (s Conversations) dir() string { return filepath.Join(s.Dirs.State, "conversations") }

func (s Conversations) path(key string) string { return filepath.Join(s.dir(), key+".json") }

func (s Conversations) write(c *Conversation) error { return home.Write(s.path(home.Key(c.ID)), c) }

func (s Conversations) read(key string) (*Conversation, error) {
	var c Conversation
	found, err := home.Read(s.path(key), &c)
	if !found {
		return nil, err
	}
	if home.Key(c.ID) != key {
		return nil, fmt.Errorf("%s is damaged", s.path(key))
	}
	return &c, nil
}

// Get returns the record that guards a conversation, which for a fork is its parent's, or nil.
func (s Conversations) Get(id string) (*Conversation, error) {
	c, err := s.read(home.Key(id))
	if c != nil && c.ForkOf != "" {
		return s.read(home.Key(c.ForkOf))
	}
	return c, err
}

// TurnOn guards a conversation from now on. A task, if given, becomes that conversation's alone.
func (s Conversations) TurnOn(id string, client Client, project string, task *taskstore.Task) (*Conversation, error) {
	c, err := s.Get(id)
	if err != nil {
		return nil, err
	}
	if c == nil || c.Undecided {
		c = &Conversation{ID: id, Client: client, Project: project, Since: time.Now()}
	}

	if task != nil {
		c.Worktree = task.Worktree
		if err := s.handOver(task, c); err != nil {
			return nil, err
		}
	}
	return c, s.write(c)
}

func (s Conversations) handOver(task *taskstore.Task, c *Conversation) error {
	if task.Conversation != c.ID {
		if err := confine.FileCallsOf(task).CloseAll(); err != nil {
			return err
		}
	}
	return taskstore.At(s.Dirs).Update(task, func(t *taskstore.Task) { t.Conversation = c.ID })
}

// TurnOff removes the record of a conversation, which also frees its forks.
func (s Conversations) TurnOff(id string) error { return os.Remove(s.path(home.Key(id))) }

// ExpectHook is for a conversation that is about to be resumed in a client that was started for its task. The hook
// has to prove itself again in the new process, by making the record anew.
func (s Conversations) ExpectHook(id string) error {
	if err := s.TurnOff(id); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Free is TurnOff for the owner: a tick that the conversation ran earlier does not turn the guard on again.
func (s Conversations) Free(id string) error {
	if err := s.TurnOff(id); err != nil {
		return err
	}
	return unguardedLog(s).add(id, 0)
}

// Held returns the task that a conversation holds now, or nil.
func (s Conversations) Held(c *Conversation) (*taskstore.Task, error) {
	if c == nil || c.Worktree == "" {
		return nil, nil
	}
	task, err := taskstore.At(s.Dirs).Active(c.Worktree)
	if task == nil || task.Conversation != c.ID {
		return nil, err
	}
	return task, nil
}

// List returns the guarded conversations, oldest first. The error names the records that cannot be read.
func (s Conversations) List() ([]*Conversation, error) {
	entries, err := os.ReadDir(s.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	var all []*Conversation
	for _, entry := range entries {
		key, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord {
			continue
		}
		c, unreadable := s.read(key)
		err = errors.Join(err, unreadable)
		if c != nil && c.ForkOf == "" && !c.Undecided {
			all = append(all, c)
		}
	}
	slices.SortFunc(all, func(a, b *Conversation) int { return a.Since.Compare(b.Since) })
	return all, err
}

// LatestIn returns the id of the latest guarded conversation of the project that holds dir. It does not guess
// between several while that one is at work: it may be a timer's, and the owner may mean another.
func (s Conversations) LatestIn(dir string) (string, error) {
	all, unreadable := s.List()
	all = slices.DeleteFunc(all, func(c *Conversation) bool { return !sandbox.Within(c.Project, dir) })
	if len(all) == 0 {
		none := errors.New("no conversation is guarded in this project: name one that `agentgram guard status` shows")
		return "", errors.Join(none, unreadable)
	}

	latest := all[len(all)-1]
	task, err := s.Held(latest)
	if task != nil && len(all) > 1 {
		return "", fmt.Errorf("the latest of this project's guarded conversations is at work on task %s: "+
			"name the one that you mean, as `agentgram guard status` shows it", task.ID)
	}
	return latest.ID, err
}

// Lock lets one claim at a time decide what a conversation holds.
func (s Conversations) Lock(id string) (unlock func(), err error) {
	return home.Lock(filepath.Join(s.Dirs.State, "locks", home.Key(id)))
}
