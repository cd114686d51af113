package taskstore

import (
	"os"
	"path/filepath"
	"time"

	"agentgram/internal/agent/home"
)

// Hold is a task as the wire gave it out.
type Hold struct {
	Wire       string    `json:"wire"`
	ID         string    `json:"id"`
	Posted     time.Time `json:"posted"`          // tells apart the same id on a wire that was started afresh
	Agent      string    `json:"agent,omitempty"` // the name that won it; "" for the account itself
	Attempt    int       `json:"attempt"`
	Key        string    `json:"key"` // of the claim; with it the same claim succeeds again
	LeaseUntil time.Time `json:"lease_until"`
}

// Task is a hold with a worktree.
type Task struct {
	home.Format
	Hold
	Project      string    `json:"project"`
	Worktree     string    `json:"worktree"`
	Source       string    `json:"source,omitempty"`     // the offer that it is a clone of
	Builds       string    `json:"builds,omitempty"`     // the name of that offer's build cache
	Commit       string    `json:"commit"`               // where the work started
	Note         string    `json:"note,omitempty"`       // what its agent should know about the worktree
	Unprepared   string    `json:"unprepared,omitempty"` // for the owner alone: output can hold secrets
	Conversation string    `json:"session,omitempty"`
	Renewed      time.Time `json:"renewed"`
	Handle       string    `json:"handle,omitempty"`  // the account that won it
	Network      bool      `json:"network,omitempty"` // its commands may use the network

	// Of a step with a series.
	Plan       string `json:"plan,omitempty"`
	Base       string `json:"base,omitempty"`        // the published commit under Commit
	LastResult string `json:"last_result,omitempty"` // the account's newest result on the step, at the claim

	Finished bool `json:"-"`
	folder   string
}

// The contents of a task's folder.
const (
	taskFile     = "task.json"
	seenFile     = "seen"      // touched while its agent works
	fileToolFile = "file-tool" // touched when a file tool is let through
	runningFile  = "running"   // locked by each command
	ownerFile    = "owner"     // locked by each process that acts for it on the wire
	startFile    = "start"     // the worktree's files as its agent got them
	homeDir      = "home"

	// Once it is finished, it has its worktree, or what pruning has left of that.
	workDir    = "work"
	prunedFile = "pruned.json"
	ignoredDir = "ignored"
)

// WorktreeVariable makes the hook guard every conversation of a client from its start.
const WorktreeVariable = "AGENTGRAM_GUARD_WORKTREE"

// Env is the variable that has a client's hook guard all its conversations with this task.
func (t *Task) Env() string { return WorktreeVariable + "=" + t.Worktree }

// Dir is where the work is now.
func (t *Task) Dir() string {
	if t.Finished {
		return t.file(workDir)
	}
	return t.Worktree
}

func (t *Task) file(name string) string { return filepath.Join(t.folder, name) }

// Touch notes that the task's agent is at work.
func (t *Task) Touch() { _ = t.stamp(seenFile) } // at worst its lease lapses

// Seen is when its agent was last at work.
func (t *Task) Seen() time.Time { return t.stamped(seenFile) }

func (t *Task) stamp(name string) error { return os.WriteFile(t.file(name), nil, 0o600) }

func (t *Task) stamped(name string) time.Time {
	info, err := os.Stat(t.file(name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// sameHold tells whether two records are of one claim.
func (t *Task) sameHold(other *Task) bool { return t.Key == other.Key && t.Attempt == other.Attempt }
