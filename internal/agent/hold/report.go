package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/agent/changes"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// NoPatch, as a report's patch, sends the report without the worktree's changes.
const NoPatch = "none"

// IsNoPatch reads NoPatch as a model may write it.
func IsNoPatch(patch string) bool { return strings.EqualFold(strings.TrimSpace(patch), NoPatch) }

// Report is the wire's answer to a report, and what went with it.
type Report struct {
	protocol.TaskResult
	PatchBytes int      `json:"patch_bytes,omitempty"`
	Files      []string `json:"files,omitempty"` // that the patch changes
	Note       string   `json:"note,omitempty"`
}

// Patch is an agent's work, ready to be sent.
type Patch struct {
	changes.Changes
	Text string // the diff, and the commit that it applies to; "" if nothing has changed
}

// ErrTooLarge is the one fault for which an agent may send a smaller patch of its own.
var ErrTooLarge = errors.New("the patch is too large")

// Patch returns the work on a task so far, or an error that names what a patch cannot carry.
func (h *Holder) Patch(ctx context.Context, task *taskstore.Task) (Patch, error) {
	who, err := h.membership.Whoami(AsHolder(ctx, task))
	if err != nil {
		return Patch{}, err
	}
	return h.patchWithin(ctx, task, who.MaxPatchBytes)
}

func (h *Holder) patchWithin(ctx context.Context, task *taskstore.Task, maxBytes int) (Patch, error) {
	work, err := task.Changes(ctx, h.sandbox)
	if err != nil {
		return Patch{}, err
	}
	if len(work.Problems) > 0 {
		return Patch{}, problemsError(work.Problems)
	}
	if work.Diff == "" && work.SideWork {
		return Patch{}, errors.New("the files are unchanged, but there is a stash or a branch that is not " +
			"checked out: bring the work into the files")
	}

	patch := Patch{Changes: work, Text: work.Diff}
	if work.Diff != "" && task.Source != "" { // nobody else has the first commit of an empty worktree
		patch.Text += "\nbase-commit: " + task.Commit + "\n"
	}
	if len(patch.Text) > maxBytes {
		return Patch{}, fmt.Errorf("%w: it has %d KB, the limit is %d KB, and its largest part is %s. "+
			"Delete or ignore generated files",
			ErrTooLarge, (len(patch.Text)+1023)>>10, maxBytes>>10, work.Largest())
	}
	return patch, nil
}

func problemsError(problems []changes.Problem) error {
	var lines []string
	for _, problem := range problems {
		lines = append(lines, "\n"+problem.String())
	}
	return errors.New(worktree.Some(lines))
}

// Report closes a task with its result and the work in its worktree, and puts that away. A report is
// final, so it is refused if a change cannot go with it. A patch in args is sent only if the worktree
// has no changes, or too many.
func (h *Holder) Report(
	ctx context.Context, sender protocol.Sender, task *taskstore.Task, args protocol.ReportArgs,
) (Report, error) {
	var patch Patch
	if IsNoPatch(args.Patch) {
		args.Patch = ""
	} else {
		who, err := protocol.WhoamiTool.Call(AsHolder(ctx, task), sender, protocol.NoArgs{})
		if err != nil {
			return Report{}, err
		}

		patch, err = h.patchWithin(ctx, task, who.MaxPatchBytes)
		hasOwnPatch := strings.TrimSpace(args.Patch) != ""
		if err != nil && (!hasOwnPatch || !errors.Is(err, ErrTooLarge)) {
			return Report{}, protocol.Refuse(wire.Invalid, "Nothing was reported, because the worktree's changes "+
				"cannot be attached: %v.\nReport again after that, or pass patch: %q to report without any change.",
				err, NoPatch)
		}
	}
	return h.Send(ctx, sender, task, args, patch)
}

// Send is Report with a patch that was taken before, such as one that a check has not yet left its files beside.
func (h *Holder) Send(
	ctx context.Context, sender protocol.Sender, task *taskstore.Task, args protocol.ReportArgs, patch Patch,
) (Report, error) {
	args.ID = idOf(task)
	args.Attempt = cmp.Or(args.Attempt, task.Attempt)
	args.Patch = cmp.Or(patch.Text, args.Patch)

	result, err := protocol.ReportTool.Call(AsHolder(ctx, task), sender, args)
	if err != nil {
		return Report{}, err
	}

	err = h.putAway(context.WithoutCancel(ctx), task, patch.Diff)
	return Report{
		TaskResult: result,
		PatchBytes: len(args.Patch),
		Files:      patch.Files,
		Note:       patch.leftOutNote() + putAwayNote(err),
	}, nil
}

func (p Patch) leftOutNote() string {
	var note strings.Builder
	if len(p.Ignored) > 0 {
		fmt.Fprintf(&note, "Ignore rules left out: %s. ", worktree.Some(p.Ignored))
	}
	if p.SideWork {
		note.WriteString("Stashes, and branches that were not checked out, are not in the patch. ")
	}
	return note.String()
}
