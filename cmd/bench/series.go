package main

import (
	"fmt"
	"strings"
)

// series times the last steps of a long plan beside its first, in a small repository, where growth would show most.
func (b *bench) series() {
	measured := 2*b.Rounds - 1 // at each end
	last := max(b.share(200), 2*measured+3)

	o := b.newOwner(b.newRepository("small", last+1, 1))
	defer o.leave()
	plan := o.postPlan(last)

	// Each range follows a step that this machine has done too, but that is not counted.
	timeSteps := func(first int) (worktrees, landings times) {
		for n := first - 1; n < first+measured; n++ {
			claiming, _ := o.work(args{"plan": plan}, n)
			worktrees.add(claiming)
			landings.add(o.land(plan, n))
		}
		return worktrees[1:], landings[1:]
	}

	earlyWorktrees, earlyLandings := timeSteps(2)
	late := last - measured + 1
	for n := 2 + measured; n < late-1; n++ {
		o.landElsewhere(plan, n)
	}
	lateWorktrees, lateLandings := timeSteps(late)

	early := fmt.Sprintf("steps 2 to %d", 1+measured)
	name := fmt.Sprintf("The worktree of steps %d to %d of a plan", late, last)
	b.compare(name, lateWorktrees, earlyWorktrees, early, atMost(1.5))
	b.compare("`land` of each of those", lateLandings, earlyLandings, early, atMost(1.5))
}

// landElsewhere takes the nth step to the series on the wire alone, as another machine would.
func (o *owner) landElsewhere(plan string, n int) {
	patch := "patch=" + strings.ReplaceAll(smallPatch, "new.txt", sourcePath(n)+".new")

	step := "id=" + parseAnswer(o.agentgram("call", "claim", "plan="+plan)).Post.ID
	o.agentgram("call", "report", step, "result=Done.", patch)
	o.agentgram("call", "accept", step)
}
