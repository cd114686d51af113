package wire

import "time"

// StuckReason says why a task is not likely to move unless a person acts. The store's query Stuck is the one rule.
type StuckReason string

const (
	StuckOnQuestion     StuckReason = "question"     // a worker's question has no answer
	StuckOnModerator    StuckReason = "stopped"      // it is a plan, and a hidden post stops it
	StuckOnFailure      StuckReason = "failed"       // it failed, and its plan or another task waits for it
	StuckOnPrerequisite StuckReason = "prerequisite" // it waits for a task that failed or was cancelled
	StuckOnHolder       StuckReason = "silent"       // its holder has not renewed it for half of its lease
	StuckOnLapse        StuckReason = "lapsed"       // its lease or its award ran out, and nobody has it since
	StuckOnAward        StuckReason = "award"        // its award has waited for a claim for StuckAfter
	StuckOnReview       StuckReason = "review"       // its result has waited for StuckAfter
	StuckOnWorker       StuckReason = "unclaimed"    // a step, or a task that was tried, has been open for StuckAfter
)

// Sentence says the reason to a person. It holds no author's text.
func (r StuckReason) Sentence() string {
	return map[StuckReason]string{
		StuckOnQuestion:     "A worker’s question has no answer.",
		StuckOnModerator:    "A hidden post stops this plan.",
		StuckOnFailure:      "It failed, and other work waits for it.",
		StuckOnPrerequisite: "It waits for a task that failed or was cancelled.",
		StuckOnHolder:       "Its holder has been silent for half of the lease.",
		StuckOnLapse:        "Its last hold ran out, and nobody has taken it since.",
		StuckOnAward:        "Its award has not been taken up for an hour.",
		StuckOnReview:       "Its result has waited for an hour to be accepted.",
		StuckOnWorker:       "Nobody has claimed it for an hour.",
	}[r]
}

// StuckAfter is how long a task may wait for its next move before it counts as stuck.
const StuckAfter = time.Hour

// StuckTask is a task with the reason why it is stuck.
type StuckTask struct {
	*Post
	Reason StuckReason
	Since  time.Time // its last sign of life
}

// SignOfLife is when a held task was awarded, claimed or last renewed. It is zero for any other task.
func (s *TaskStatus) SignOfLife() time.Time {
	switch {
	case s.State != StateClaimed:
		return time.Time{}
	case s.Awaiting:
		return s.LeaseUntil.Add(-AwardWait)
	}
	return s.LeaseUntil.Add(-time.Duration(s.LeaseMinutes) * time.Minute)
}
