package work

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/text/invisible"
)

const maxInstructionChars = 32_000

// instructions is the AGENTS.md, or else the CLAUDE.md, of the published commit that the task starts from. A
// worktree is checked out without them, so the client cannot find them by itself.
func (a *attempt) instructions(ctx context.Context) string {
	if a.Task.Source == "" {
		return ""
	}
	plan := a.Post.Task.Plan

	a.agent.mu.Lock()
	text, isKnown := a.agent.instructions[plan]
	a.agent.mu.Unlock()
	if isKnown {
		return text
	}

	text, err := a.readInstructions(ctx)
	if err == nil && plan != 0 {
		a.agent.mu.Lock()
		a.agent.instructions[plan] = text
		a.agent.mu.Unlock()
	}
	return text // after an error the worktree's note still says how to read them
}

// readInstructions runs git in the sandbox, since an earlier attempt may have touched the worktree.
func (a *attempt) readInstructions(ctx context.Context) (string, error) {
	// The batch form follows a link from one name to the other. It answers with a header line and the text.
	const script = `for name in AGENTS.md CLAUDE.md; do
		found=$(echo "$1:$name" | git --no-replace-objects cat-file --batch --follow-symlinks | head -c 200000)
		case $found in [0-9a-f]*" blob "[0-9]*) printf %s "$found"; break; esac
	done`

	var output bytes.Buffer
	err := a.agent.sandbox.Confine(ctx, a.Task, a.Task.Home(), sandbox.Process{
		Args:   []string{"sh", "-c", script, "sh", cmp.Or(a.Task.Base, a.Task.Commit)},
		Dir:    a.Task.Worktree,
		Stdout: &output,
	})
	_, text, _ := strings.Cut(output.String(), "\n")
	return shorten(invisible.SpellBytes(text), maxInstructionChars), err
}
