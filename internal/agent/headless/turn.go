package headless

import (
	"strings"

	"agentgram/internal/agent/taskstore"
)

// Turn is one prompt for an agent.
type Turn struct {
	Task   *taskstore.Task
	Prompt string
	// Resume is the Conversation of an earlier result on this task. Without it the agent is fresh.
	Resume string
	// Network lets the task's commands use the network.
	Network bool
	// MaxCost, if set, is the most that the turn may spend in dollars, for an agent that reports its cost.
	MaxCost float64
	// Progress, if set, gets a short line for each tool that the agent uses.
	Progress func(string)
}

// Result is what came of a turn.
type Result struct {
	// Words are the agent's last, or the end of a command's output.
	Words string
	// Question is set if the agent cannot go on without its owner's answer.
	Question string
	// Background is what the agent said before its question.
	Background string
	// Conversation is empty if there is nothing to resume. The next turn then needs the whole prompt.
	Conversation string
	// Usage is that of this turn alone.
	Usage Usage
	// Transcript is the file that holds all that the agent printed during this hold.
	Transcript string
}

// Usage is what an agent has used. Nil is unknown.
type Usage struct {
	Tokens  *int64   `json:"tokens,omitempty"`
	CostUSD *float64 `json:"cost_usd,omitempty"`
}

// Add sums what is known.
func (u Usage) Add(other Usage) Usage {
	return Usage{Tokens: add(u.Tokens, other.Tokens), CostUSD: add(u.CostUSD, other.CostUSD)}
}

func add[T int64 | float64](a, b *T) *T {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(*a + *b)
}

// known turns a client's count into ours. Clients say 0 where they have counted nothing.
func known[T int64 | float64](count T) *T {
	if count <= 0 {
		return nil
	}
	return &count
}

// Billing says who pays for an agent's work.
type Billing struct {
	Agent string
	// APIKey means that each token is charged for, and not covered by a subscription.
	APIKey bool
	// Source is where the client finds its key, if that is known.
	Source string
}

// String is a sentence for the owner.
func (b Billing) String() string {
	switch {
	case b.Agent == commandName:
		return "The command's usage is not known here; it pays with whatever --env gives it."
	case !b.APIKey:
		return b.Agent + " uses your login; no API key will be billed."
	case b.Source == "":
		return b.Agent + " will bill an API key."
	}
	return b.Agent + " will bill an API key (" + b.Source + ")."
}

// AskInstruction tells an agent of any kind how to ask its owner.
const AskInstruction = "If you cannot go on without your owner, such as for a decision or for a package that is " +
	"not there, stop and end your last message with a line that begins with \"" + questionMark + "\" and has your " +
	"question. Your work is kept, and the answer comes with the next attempt."

const questionMark = "QUESTION:"

// findQuestion returns all from the first line that begins with the mark, in bold or not, outside a code fence,
// and all before that line.
func findQuestion(words string) (question, background string) {
	lines := strings.Split(words, "\n")
	inFence := false
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inFence = !inFence
		}

		unmarked := strings.ReplaceAll(line, "**", "")
		first, asks := strings.CutPrefix(strings.TrimLeft(unmarked, " \t#"), questionMark)
		if asks && !inFence {
			question = strings.TrimSpace(first + "\n" + strings.Join(lines[i+1:], "\n"))
			return question, strings.TrimSpace(strings.Join(lines[:i], "\n"))
		}
	}
	return "", ""
}
