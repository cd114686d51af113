package work

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// Limits bound what a run spends. Zero is no limit, but for TaskTimeout, which has a default.
type Limits struct {
	MaxTasks    int
	MaxTokens   int64
	MaxCost     float64 // in dollars
	Until       time.Time
	TaskTimeout time.Duration
}

// Check refuses limits that cannot be meant.
func (l Limits) Check(now time.Time) error {
	if l.MaxTasks < 0 || l.MaxTokens < 0 || !(l.MaxCost >= 0) || l.TaskTimeout < 0 {
		return errors.New("--max-tasks, --max-tokens, --max-cost and --task-timeout cannot be negative")
	}
	if !l.Until.IsZero() && !l.Until.After(now) {
		return fmt.Errorf("--until %s is in the past", l.Until.Format(time.DateTime))
	}
	return nil
}

// budget counts what a run spends, and stops it at a limit.
type budget struct {
	limits  Limits
	workers int
	events  *events

	// spending ends when no agent may run any more. What is finished is still checked and reported.
	spending context.Context
	stop     context.CancelFunc
	deadline sync.WaitGroup

	mu       sync.Mutex
	total    Summary
	reserved int     // tasks that are finished, being done or being waited for
	turns    int     // that are running
	granted  float64 // dollars that those may spend
}

func newBudget(ctx context.Context, limits Limits, workers int, events *events) *budget {
	b := &budget{limits: limits, workers: workers, events: events}
	b.spending, b.stop = context.WithCancel(ctx)
	if !limits.Until.IsZero() {
		b.deadline.Go(b.awaitDeadline)
	}
	return b
}

func (b *budget) awaitDeadline() {
	if sleepUntil(b.spending, b.events.clock, b.limits.Until) != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reach("--until %s has come", b.limits.Until.Format("15:04"))
}

func (b *budget) close() {
	b.stop()
	b.deadline.Wait()
}

func (b *budget) reach(format string, args ...any) {
	if b.total.Limit != "" {
		return
	}
	b.total.Limit = fmt.Sprintf(format, args...)
	b.events.send(Event{Kind: LimitReached, Text: b.total.Limit})
	b.stop()
}

// giveUp ends the run as a limit does, for a fault that no wait would put right.
func (b *budget) giveUp(fault error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total.GaveUp = true
	b.reach("%v", fault)
}

// reserveTask comes before the claim, so that workers who wait together cannot win one too many.
func (b *budget) reserveTask() bool {
	b.mu.Lock()
	defer b.mu.Unlock()

	b.reserved++
	return b.limits.MaxTasks == 0 || b.reserved <= b.limits.MaxTasks
}

func (b *budget) finishTask() {
	b.mu.Lock()
	defer b.mu.Unlock()

	b.total.Tasks++
	if b.total.Tasks == b.limits.MaxTasks {
		b.reach("--max-tasks %d is reached", b.limits.MaxTasks)
	}
}

// beginTurn returns the dollars that a turn may spend, or 0 for no limit. A turn's cost is known only at its
// end, so each gets a share, and the turns that run together cannot each spend all that is left.
func (b *budget) beginTurn() (share float64) {
	const leastShare = 0.01

	b.mu.Lock()
	defer b.mu.Unlock()

	if b.limits.MaxCost > 0 {
		left := b.limits.MaxCost - orZero(b.total.Usage.CostUSD) - b.granted
		share = max(left/float64(b.workers-b.turns), leastShare)
	}
	b.turns++
	b.granted += share
	return share
}

func (b *budget) endTurn(share float64, usage Usage) {
	b.mu.Lock()
	defer b.mu.Unlock()

	b.turns--
	b.granted -= share
	b.total.Usage = b.total.Usage.Add(usage)

	if b.limits.MaxCost > 0 && orZero(b.total.Usage.CostUSD) >= b.limits.MaxCost {
		b.reach("--max-cost $%.2f is spent", b.limits.MaxCost)
	}
	if b.limits.MaxTokens > 0 && orZero(b.total.Usage.Tokens) >= b.limits.MaxTokens {
		b.reach("--max-tokens %d is spent", b.limits.MaxTokens)
	}
}

func (b *budget) addTime(d time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total.Usage.Time += d
}

func (b *budget) summary() Summary {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.total
}
