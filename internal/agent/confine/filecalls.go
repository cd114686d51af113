package confine

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

// fileCallWait is how long a command waits for the file tools that were let through before it.
const fileCallWait = 3 * time.Second

var errFileCallOpen = errors.New("nothing was run, because a file tool of this task has not finished, " +
	"and may be waiting for approval: run the command again once it has")

// FileCall is a call of a file tool that the hook has let through. The client opens the path later, outside the
// sandbox, perhaps after a long wait for approval. Until it has, a command could swap that path for a symlink.
type FileCall struct {
	// The call is over once the transcript holds one of the texts in Ends after Offset.
	Transcript string   `json:"transcript"`
	Offset     int64    `json:"offset"`
	Ends       []string `json:"ends"`
}

func (c FileCall) isOver() bool {
	text, _ := home.ReadFrom(c.Transcript, c.Offset) // What cannot be read shows no end.
	return slices.ContainsFunc(c.Ends, func(end string) bool { return bytes.Contains(text, []byte(end)) })
}

// FileCalls are a task's open calls. Each is a file, whose name starts with the key of the group that it is in.
type FileCalls struct{ dir string }

// FileCallsOf returns a task's open calls.
func FileCallsOf(task *taskstore.Task) FileCalls {
	return FileCalls{dir: filepath.Join(task.Folder(), "file-calls")}
}

// Open adds a call to a group. No command starts until it is over or closed.
func (f FileCalls) Open(group string, call FileCall) error {
	text, err := json.Marshal(call)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	// The call does not outlive a crash of the machine, so it is not worth the time of a sync.
	return os.WriteFile(filepath.Join(f.dir, home.Key(group)+"-"+rand.Text()), text, 0o600)
}

// CloseOne closes one call of a group whose calls cannot be told apart.
func (f FileCalls) CloseOne(group string) {
	for _, path := range f.list(home.Key(group)) {
		if os.Remove(path) == nil {
			return
		}
	}
}

// CloseGroup closes every call of a group.
func (f FileCalls) CloseGroup(group string) {
	for _, path := range f.list(home.Key(group)) {
		_ = os.Remove(path) // One that stays is closed by its transcript.
	}
}

// CloseAll closes the calls of a client that has gone.
func (f FileCalls) CloseAll() error { return os.RemoveAll(f.dir) }

func (f FileCalls) list(prefix string) []string {
	names, _ := fs.Glob(os.DirFS(f.dir), prefix+"*") // The pattern is valid.
	for i, name := range names {
		names[i] = filepath.Join(f.dir, name)
	}
	return names
}

// wait returns once no call is open.
func (f FileCalls) wait(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fileCallWait)
	defer cancel()

	for f.anyOpen() {
		select {
		case <-ctx.Done():
			return errFileCallOpen
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

func (f FileCalls) anyOpen() bool {
	for _, path := range f.list("") {
		var call FileCall
		text, _ := os.ReadFile(path)

		// A record that is not whole is one whose hook failed, and that denies the call.
		if json.Unmarshal(text, &call) == nil && !call.isOver() {
			return true
		}
		_ = os.Remove(path)
	}
	return false
}
