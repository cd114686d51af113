package headless

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/taskstore"
)

// maxTranscript is the most that one turn adds, so that a command that prints without end cannot fill the disk.
const maxTranscript = 64 << 20

// keptFor is how long a transcript stays after its last turn.
const keptFor = 30 * 24 * time.Hour

// transcript keeps a hold's prompts and all that its agent printed. A write that fails does not stop the work.
type transcript struct {
	path string
	file *os.File

	mu      sync.Mutex
	written int
}

func openTranscript(dirs home.Dirs, task *taskstore.Task) (*transcript, error) {
	dir := filepath.Join(dirs.State, "transcripts", home.Key(task.Wire)[:12])
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}

	removeOldTranscripts(dir)

	path := filepath.Join(dir, fmt.Sprintf("%s-%d.log", task.ID, task.Attempt))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return &transcript{path: path, file: file}, err
}

// removeOldTranscripts only saves space, so it passes over what it cannot read or remove.
func removeOldTranscripts(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if t.written < maxTranscript {
		_, _ = t.file.Write(p)
		t.written += len(p)
	}
	return len(p), nil
}

// note adds words of our own under a heading.
func (t *transcript) note(heading, text string) {
	fmt.Fprintf(t.file, "\n=== %s %s\n%s\n===\n", time.Now().Format(time.DateTime), heading, text)
}

func (t *transcript) close() { _ = t.file.Close() }

// tailSize is as much as the largest result that a wire takes.
const tailSize = 64_000

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(p), nil
}

func (t *tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), "")) }
