package run

import (
	"context"
	"errors"
	"fmt"

	"agentgram/internal/agent/headless"
)

// requireAgent refuses a run that no agent could work on. The other faults are waited out later.
func (r Run) requireAgent(ctx context.Context) error {
	done := r.Display.Busy("checking that the agent can start")
	_, err := r.Workers.Agent.Ready(ctx)
	done()

	fault, ok := errors.AsType[*headless.Fault](err)
	if !ok {
		return nil
	}

	switch fault.Kind {
	case headless.NotInstalled:
		return fmt.Errorf("nothing was posted, because there is %w", fault)
	case headless.Login, headless.Unguarded, headless.Broken:
		return fmt.Errorf("nothing was posted, because the client cannot be used: %w\n\n"+
			"Put that right, or choose another agent with --client or --command", fault)
	default:
		return nil
	}
}
