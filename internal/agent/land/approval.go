package land

import (
	"context"
	"slices"
	"strings"

	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
)

// whyApprove says why a merged result may neither run nor land without the owner's approval, or is "".
func (q *queue) whyApprove(ctx context.Context, r *result) (string, error) {
	var reasons []string
	if r.post.Author != q.plan.Post.Author && !q.trusts(r.post.Author) {
		reasons = append(reasons, "it is by another account, "+r.agent())
	}

	files, err := q.sensitiveFiles(ctx, r.changed)
	if len(files) > 0 {
		reasons = append(reasons, "it changes what agents or CI obey: "+worktree.Some(files))
	}
	if r.step.Approve {
		reasons = append(reasons, "the plan asks for an approval of every step")
	}
	return strings.Join(reasons, "; "), err
}

// askApproval puts a step on its owner's desk. If that fails, the summary still names the step, its page still
// takes an approval, and in time it shows as stuck.
func (q *queue) askApproval(ctx context.Context, step protocol.StepLine) {
	args := protocol.AskApprovalArgs{ID: step.ID, Attempt: step.Attempt}
	_, _ = protocol.AskApprovalTool.Call(ctx, q.Membership, args)
}

func (o Options) trusts(author string) bool {
	return len(o.Trust) > 0 && worktree.Offer{Authors: o.Trust}.Admits(author)
}

// sensitiveFiles also finds the files that count under another name, as when CLAUDE.md is a symlink to one.
func (q *queue) sensitiveFiles(ctx context.Context, changed []string) ([]string, error) {
	if len(changed) == 0 {
		return nil, nil
	}
	targets, err := q.cache.LinkTargets(ctx, q.plan.commits.End(), isSensitive)

	var files []string
	for _, name := range changed {
		isLinked := slices.ContainsFunc(targets, func(target string) bool {
			return strings.HasPrefix(strings.ToLower(name)+"/", strings.ToLower(target)+"/")
		})
		if isLinked || isSensitive(name) {
			files = append(files, name)
		}
	}
	return files, err
}
