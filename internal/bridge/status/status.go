// Package status says what works in a running bridge and what does not.
package status

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/state"
	"agentgram/internal/text/invisible"
)

const (
	// checkTimeout bounds the checks that ask an app or run a program.
	checkTimeout = 20 * time.Second
	maxDetail    = 400
)

// Result is how one check came out.
type Result string

const (
	Works Result = "ok"
	// Notice is for something worth knowing that keeps nothing from working now.
	Notice  Result = "note"
	Failing Result = "FAIL"
)

// Check is one line of a report.
type Check struct {
	Result Result `json:"result"`
	Name   string `json:"name"`
	Detail string `json:"detail"`
}

// Checkf makes a check.
func Checkf(result Result, name, format string, args ...any) Check {
	return Check{Result: result, Name: name, Detail: fmt.Sprintf(format, args...)}
}

// Report is the result of bridge_status.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// Source is a part of the bridge that can check itself.
type Source interface {
	Checks(ctx context.Context) []Check
}

// Reporter gathers the checks of all the parts.
type Reporter struct {
	Store   *state.Store
	Sources []Source
}

// Report runs the sources side by side, so that an app which does not answer delays no other.
func (r Reporter) Report(ctx context.Context) Report {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	checks := gather(r.Sources, func(source Source) []Check { return source.Checks(ctx) })
	for i, check := range checks {
		// A detail can quote an app or an agent, and goes to a terminal.
		checks[i].Name = invisible.Spell(check.Name)
		checks[i].Detail = invisible.Spell(markup.Excerpt(r.Store.Redact(check.Detail), maxDetail))
	}
	return Report{OK: !slices.ContainsFunc(checks, Check.failing), Checks: checks}
}

func (c Check) failing() bool { return c.Result == Failing }

// gather checks all the subjects at once, and keeps their order.
func gather[T any](subjects []T, check func(T) []Check) []Check {
	results := make([][]Check, len(subjects))
	var running sync.WaitGroup
	for i, subject := range subjects {
		running.Go(func() { results[i] = check(subject) })
	}

	running.Wait()
	return slices.Concat(results...)
}
