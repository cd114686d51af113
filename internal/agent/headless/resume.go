package headless

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
)

// goOnPrompt is for an agent whose client ended in the middle of a turn.
const goOnPrompt = "You were interrupted. See what state your work is in, and finish it."

// lostWords are how the clients say that they have no such conversation.
const lostWords = `(?i)no conversation found|error resuming session|no rollout found`

func promptsFile(turn Turn) string { return filepath.Join(privateDir(turn.Task), "prompts") }

// notePrompt keeps all that a conversation has been told, in case its client loses it.
func notePrompt(turn Turn) error {
	var prompts []byte
	if turn.Resume != "" {
		prompts, _ = os.ReadFile(promptsFile(turn))
		if prompts == nil { // It began in an earlier hold, and a part of its prompts would not tell the task.
			return nil
		}
	}

	prompt := []byte(turn.Prompt + "\n\n")
	if !bytes.HasSuffix(prompts, prompt) {
		prompts = append(prompts, prompt...)
	}

	if err := os.MkdirAll(privateDir(turn.Task), 0o700); err != nil {
		return err
	}
	return os.WriteFile(promptsFile(turn), prompts, 0o600)
}

// resumeOrRestart gives a fresh agent all the prompts of a conversation that cannot be resumed.
func (c *client) resumeOrRestart(ctx context.Context, turn Turn, log *transcript) (ending, error) {
	end, err := c.runProcess(ctx, turn, log)
	isLost := turn.Resume != "" && !end.answered && regexp.MustCompile(lostWords).MatchString(end.problem+end.stderr)
	if err != nil || !isLost {
		return end, err
	}

	prompts, err := os.ReadFile(promptsFile(turn))
	if err != nil {
		return ending{}, err
	}
	turn.Prompt = string(prompts) + goOnPrompt
	turn.Resume = ""
	return c.runProcess(ctx, turn, log)
}
