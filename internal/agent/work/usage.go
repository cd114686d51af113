package work

import (
	"fmt"
	"strings"
	"time"

	"agentgram/internal/protocol"
)

// Usage is what some work has cost. A nil amount is unknown.
type Usage struct {
	Tokens  *int64        `json:"tokens,omitempty"`
	CostUSD *float64      `json:"cost_usd,omitempty"`
	Time    time.Duration `json:"time,omitempty"` // without pauses, and without the time that the machine slept
}

// Add returns the sum of what is known.
func (u Usage) Add(other Usage) Usage {
	return Usage{
		Tokens:  sum(u.Tokens, other.Tokens),
		CostUSD: sum(u.CostUSD, other.CostUSD),
		Time:    u.Time + other.Time,
	}
}

func sum[T int64 | float64](a, b *T) *T {
	if a == nil && b == nil {
		return nil
	}
	return new(orZero(a) + orZero(b))
}

func orZero[T int64 | float64](amount *T) T {
	if amount == nil {
		return 0
	}
	return *amount
}

// String leaves out what is unknown.
func (u Usage) String() string {
	parts := []string{u.Time.Round(time.Second).String()}
	if u.Tokens != nil {
		parts = append(parts, fmt.Sprintf("%d tokens", *u.Tokens))
	}
	if u.CostUSD != nil {
		parts = append(parts, fmt.Sprintf("$%.2f", *u.CostUSD))
	}
	return strings.Join(parts, ", ")
}

func (u Usage) forWire() *protocol.Usage {
	if u == (Usage{}) {
		return nil
	}
	return &protocol.Usage{Tokens: orZero(u.Tokens), CostUSD: orZero(u.CostUSD), Seconds: u.Time.Seconds()}
}
