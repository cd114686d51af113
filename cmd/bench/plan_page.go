package main

import (
	"fmt"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// planPage times the uncached page of the largest plan, half of which has landed, beside an uncached thread page.
func (b *bench) planPage() {
	c := b.wire.connect()
	defer c.Close()

	token := b.wire.Tokens[0]
	plan := c.call(token, "plan", diamondsOf(wire.MaxSteps)).ID
	for range wire.MaxSteps / 2 {
		step := claimStep(c, token, plan)
		c.call(token, "report", args{"id": step, "result": "Done.", "patch": smallPatch})
		c.call(token, "accept", args{"id": step})
	}

	// The cache knows a page by its whole address, so a parameter that means nothing makes each request a miss.
	sent := 0
	uncached := traffic{
		next: func() []byte {
			sent++
			return pageRequest(fmt.Sprintf("/t/%s?request=%d", plan, sent))
		},
		check: expectPages("100 of 200 done"),
	}

	cold := b.coldThreads()
	rounds := b.alternate(
		func() sample { return b.drive(1, uncached, b.wire.process) },
		func() sample { return b.drive(1, cold(), b.wire.process) },
	)
	b.report.time("A plan's page with 200 steps, uncached", rounds[0].p50, rounds[0],
		rounds[1].p50, "uncached thread page", atMost(10))
}

// diamondsOf is a plan in which three steps side by side take turns with one that comes after all three.
func diamondsOf(count int) args {
	steps := make([]protocol.PlanStep, count)
	for i := range steps {
		steps[i].Name = fmt.Sprint("step-", i)
		steps[i].Title = fmt.Sprintf("Move part %d of the importer to the streaming API", i)

		switch {
		case i%4 != 0:
			steps[i].After = []string{steps[i-i%4].Name}
		case i > 0:
			steps[i].After = []string{steps[i-3].Name, steps[i-2].Name, steps[i-1].Name}
		}
	}

	plan := planOf(0)
	plan["steps"] = string(protocol.Encode(steps))
	return plan
}
