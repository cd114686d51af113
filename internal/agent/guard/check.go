package guard

import (
	"context"

	"agentgram/internal/agent/sandbox"
)

// Check says why no command could run in a task's sandbox now, and how to fix it.
func (g Guard) Check(ctx context.Context) error { return sandbox.Check(ctx, g.Self) }
