package connect

import (
	"context"
	"fmt"
	"strings"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/wire"
)

// noPatch, as a report's patch, sends the report without the worktree's changes.
const noPatch = "none"

// endHold is report and release.
func (s *Server) endHold(ctx context.Context, c call) (object, error) {
	session, err := s.session(c)
	if err != nil {
		return nil, err
	}
	var task *taskstore.Task
	if id := c.taskID(); id != "" {
		if task, err = s.taskFor(session, id); err != nil {
			return nil, err
		}
	}
	// Once the hold is over, only its own conversation speaks for it: to any other, the task may
	// be one that has since gone to someone else.
	if task != nil && task.Finished && task.Session != session {
		task = nil
	}
	withoutPatch := strings.EqualFold(strings.TrimSpace(c.arguments.text("patch")), noPatch)
	if withoutPatch {
		delete(c.arguments, "patch")
	}
	if task == nil {
		return s.forward(ctx, c)
	}

	if attempt := c.arguments.text("attempt"); attempt == "" || attempt == "0" {
		c.arguments.set("attempt", task.Attempt)
	}
	if c.tool.Name == "report" && !withoutPatch {
		if err := s.attachPatch(ctx, c, task); err != nil {
			return nil, err
		}
	}
	result, err := s.forward(ctx, c)
	if err != nil {
		return nil, err
	}
	if patch := c.arguments.text("patch"); patch != "" {
		result.set("patch_bytes", len(patch))
	}
	if err := s.Guard.Tasks().End(task); err != nil {
		result.set("note", fmt.Sprintf("The worktree could not be put away: %v", err))
	} else {
		result.set("note", "The worktree has been put away. Your next claim gives you another.")
	}
	return result, nil
}

// attachPatch refuses a report whose changes cannot go with it, since a report is final. A patch
// of the agent's own is sent only if the worktree offers none.
func (s *Server) attachPatch(ctx context.Context, c call, task *taskstore.Task) error {
	patch, err := hold.Diff(ctx, s.Guard, task, wire.MaxPatchBytes)
	if patch != "" {
		c.arguments.set("patch", patch)
	}
	if err != nil && strings.TrimSpace(c.arguments.text("patch")) == "" {
		return refuse(wire.Invalid, "Nothing was reported, because the worktree's changes cannot be attached: %v. "+
			"Delete or ignore generated files and report again, or pass patch: %q to report without them.", err, noPatch)
	}
	return nil
}
