package work

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// journal is a project's unfinished work on one wire: a file for each task that a worker has or is asking for.
// A live worker locks its entry, so one that can be locked was left by a run that has ended, however it ended.
type journal struct{ dir string }

func openJournal(membership *client.Membership, project string) journal {
	return journal{dir: filepath.Join(membership.Dirs.State, "work", home.Key(membership.URL+" "+project))}
}

// entry is written before its claim is sent. With the key, the next run can learn what that claim won.
type entry struct {
	home.Format
	Filter Filter  `json:"filter"`
	Agent  string  `json:"agent,omitempty"`
	Key    string  `json:"key,omitempty"` // "" once the task has been given back
	Task   wonTask `json:"task,omitzero"`
	Usage  Usage   `json:"usage,omitzero"` // that the wire has not been told

	path string
	lock *flock.Flock
}

type wonTask struct {
	ID      wire.ID   `json:"id"`
	Posted  time.Time `json:"posted"` // tells apart the same id on a wire that was started afresh
	Author  string    `json:"author"`
	Plan    wire.ID   `json:"plan,omitempty"`
	Attempt int       `json:"attempt"`
}

func taskOf(post *protocol.Post) wonTask {
	return wonTask{
		ID:      post.ID,
		Posted:  post.CreatedAt,
		Author:  post.Author,
		Plan:    post.Task.Plan,
		Attempt: post.Task.Attempt,
	}
}

// add returns a locked entry, which is not yet saved.
func (j journal) add(filter Filter) (*entry, error) {
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(j.dir, rand.Text()+".json")
	e := &entry{Filter: filter, Task: wonTask{ID: filter.Task}, path: path, lock: flock.New(path + ".lock")}
	return e, e.lock.Lock()
}

// takeAll locks and returns the entries that the filter covers and no live worker has.
func (j journal) takeAll(filter Filter) []*entry {
	var taken []*entry
	for _, path := range j.paths() {
		if e := take(path, filter); e != nil {
			taken = append(taken, e)
		}
	}
	return taken
}

// takeOne is takeAll for the first such entry. It returns nil if there is none.
func (j journal) takeOne(filter Filter) *entry {
	for _, path := range j.paths() {
		if e := take(path, filter); e != nil {
			return e
		}
	}
	return nil
}

func (j journal) paths() []string {
	files, _ := os.ReadDir(j.dir) // there may be none yet

	var paths []string
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".json" {
			paths = append(paths, filepath.Join(j.dir, file.Name()))
		}
	}
	return paths
}

func take(path string, filter Filter) *entry {
	e := &entry{path: path, lock: flock.New(path + ".lock")}
	isFree, _ := e.lock.TryLock() // what cannot be locked is not ours
	if !isFree {
		return nil
	}

	found, err := home.Read(path, e)
	if !found && err == nil { // its worker has just finished
		e.remove()
		return nil
	}
	if err != nil || !filter.covers(e) { // the task of a damaged entry comes back when its lease ends
		e.close()
		return nil
	}
	return e
}

func (e *entry) save() error { return home.Write(e.path, e) }

// close leaves the entry for the next worker.
func (e *entry) close() { _ = e.lock.Close() } // closing the file frees it in any case

// remove cannot fail: an entry that stays is found to be out of date by the next run.
func (e *entry) remove() {
	_ = os.Remove(e.path)
	_ = os.Remove(e.lock.Path())
	e.close()
}
