package land

import (
	"cmp"
	"slices"
	"time"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	// After this many conflicts, nothing lands while a step is being reworked.
	conflictsForPrecedence = 2
	// longestPrecedence bounds that for one attempt, since a holder can renew its lease for ever.
	longestPrecedence = time.Hour
)

// turns decides in which order results land. It holds when each attempt with precedence was first seen.
type turns map[attempt]time.Time

type attempt struct {
	step   wire.ID
	number int
}

// mayLand returns the submitted steps that would overtake no step with precedence, in the order to try them.
//
// A step that nobody holds stops nothing: its next attempt starts from whatever has landed by then.
func (t turns) mayLand(plan protocol.ThreadResult) []protocol.StepLine {
	steps := slices.Clone(plan.Steps)
	slices.SortStableFunc(steps, func(a, b protocol.StepLine) int {
		return cmp.Or(cmp.Compare(precedence(b), precedence(a)), cmp.Compare(a.Result, b.Result))
	})

	var submitted []protocol.StepLine
	highestAtWork := 0
	for _, step := range steps {
		if t.isReworked(step, len(plan.Series)) {
			highestAtWork = max(highestAtWork, precedence(step))
		}
		if step.State == wire.StateSubmitted && precedence(step) >= highestAtWork {
			submitted = append(submitted, step)
		}
	}
	return submitted
}

func precedence(step protocol.StepLine) int {
	if step.Conflicts < conflictsForPrecedence {
		return 0
	}
	return step.Conflicts
}

// isReworked tells whether a step with precedence is held, and is certain to merge if nothing lands before it.
func (t turns) isReworked(step protocol.StepLine, seriesLength int) bool {
	isOnEnd := step.Onto != nil && *step.Onto == seriesLength
	if step.State != wire.StateClaimed || precedence(step) == 0 || !isOnEnd {
		return false
	}

	current := attempt{step.ID, step.Attempt}
	if t[current].IsZero() {
		t[current] = time.Now()
	}
	return time.Since(t[current]) < longestPrecedence
}
