package confine

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"agentgram/internal/agent/taskstore"
)

// TurnVariable names the lock of the turn for which a runner started a client.
const TurnVariable = "AGENTGRAM_GUARD_TURN"

// stopTime is how long the end of a turn waits for its commands to go.
const stopTime = 10 * time.Second

// Turn is the time for which a runner lets an agent's commands run. Clients start commands in process groups of
// their own, where no signal to the client reaches them, so each command watches a lock that the runner holds.
type Turn struct {
	task *taskstore.Task
	lock *flock.Flock
}

// BeginTurn starts a turn, which lasts until End or until this process ends.
func BeginTurn(task *taskstore.Task) (Turn, error) {
	lock := flock.New(filepath.Join(task.Folder(), "turn-"+rand.Text()))
	return Turn{task: task, lock: lock}, lock.Lock()
}

// Env is the variable that has a client's hook tie its commands to this turn.
func (t Turn) Env() string { return TurnVariable + "=" + t.lock.Path() }

// End stops the turn's commands and waits for them. Its client must have gone.
func (t Turn) End() {
	_ = os.Remove(t.lock.Path()) // It has moved if the hold has ended.
	_ = t.lock.Close()

	release, _ := t.task.ExcludeCommands(stopTime) // A command that hangs on is still confined.
	release()
	_ = FileCallsOf(t.task).CloseAll() // The next client's hook closes any that stay.
}

// DuringTurn returns a context that ends with the turn whose lock is at path. It is for a process that runs one
// command and exits.
func DuringTurn(ctx context.Context, path string) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_ = flock.New(path, flock.SetFlag(os.O_RDONLY)).RLock() // A lock that is gone is a turn that is over.
	}()
	return ctx
}
