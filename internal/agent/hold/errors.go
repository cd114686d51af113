package hold

import (
	"fmt"

	"agentgram/internal/wire"
)

// MachineError is a fault of this machine, such as a sandbox that does not start or an origin that
// cannot be reached. The next task would meet it too, so a caller should pause and tell the owner.
type MachineError struct {
	GivenBack wire.ID // the task that had been won when the fault showed, if any
	Err       error
}

func (e *MachineError) Error() string {
	if e.GivenBack != 0 {
		return fmt.Sprintf("task %s was given back, because it could not be given a worktree: %v", e.GivenBack, e.Err)
	}
	return fmt.Sprintf("no task can be claimed, because %v", e.Err)
}

func (e *MachineError) Unwrap() error { return e.Err }

// TaskError means that one task cannot be worked on here, and was given back. The next may be fine.
type TaskError struct {
	ID  wire.ID
	Err error
}

func (e *TaskError) Error() string {
	return fmt.Sprintf("task %s was given back, because %v", e.ID, e.Err)
}

func (e *TaskError) Unwrap() error { return e.Err }
