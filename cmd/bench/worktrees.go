package main

import (
	"fmt"
	"path/filepath"
	"time"
)

// times holds each round of one piece of work.
type times []time.Duration

func (t *times) add(took time.Duration) { *t = append(*t, took) }

// compare reports the median of both sides.
func (b *bench) compare(name string, ours, baseline times, baselineName string, g goal) {
	s := summarise(ours, time.Second)
	b.report.time(name, s.p50, s, summarise(baseline, time.Second).p50, baselineName, g)
}

// worktrees times all that happens to a small piece of work in a large repository, beside the same in plain git.
func (b *bench) worktrees() {
	files := b.share(50_000)
	o := b.newOwner(b.newRepository("large", files, b.share(1000)))
	defer o.leave()
	plan := o.postPlan(b.Rounds + 2) // the end of a plan clears up, which is other work

	// The first step pays for what the machine then keeps of the plan's base.
	var firstStep, firstLanding times
	claiming, _ := o.work(args{"plan": plan}, 0)
	firstStep.add(claiming)
	firstLanding.add(o.land(plan, 0))

	var plain plainGit
	var tasks, reports, applies, steps, landings times
	for n := 1; n <= b.Rounds; n++ {
		plain.work(o.repository, n)

		task := o.call("post", args{"space": "tasks", "title": fmt.Sprint("Edit file ", n), "body": "Add a line."}).ID
		claiming, reporting := o.work(args{"id": task}, n)
		tasks.add(claiming)
		reports.add(reporting)

		applies.add(timed(func() { o.agentgram("apply", task) }))
		o.expectEdit("agentgram/"+task, n)

		claiming, _ = o.work(args{"plan": plan}, n)
		steps.add(claiming)
		landings.add(o.land(plan, n))
	}

	name := fmt.Sprintf("A task's worktree, of %d files", files)
	b.compare(name, tasks, plain.adding, "git worktree add", atMost(1.5))
	b.compare("A step's worktree, of the same", steps, plain.adding, "git worktree add", atMost(1.5))
	b.compare("The first step's worktree", firstStep, plain.adding, "git worktree add", goal{})
	b.compare("`report` of two files there", reports, plain.committing, "git add, commit, worktree remove", goal{})
	b.compare("`apply` of that patch", applies, plain.picking, "git cherry-pick", goal{})
	b.compare("`land` of one step there", landings, plain.trying, "git worktree add, cherry-pick, remove", goal{})
	b.compare("`land` of the first step", firstLanding, plain.trying, "git worktree add, cherry-pick, remove", goal{})
}

// plainGit is what the same work takes with git alone.
type plainGit struct {
	adding     times // a worktree
	committing times // its changes, and removing it
	picking    times // that commit, in the owner's checkout
	trying     times // the commit in a worktree of its own, as a check needs: the sum of those three steps
}

func (p *plainGit) work(repo repository, n int) {
	branch := fmt.Sprint("plain-", n)
	tree := repository(filepath.Join(filepath.Dir(string(repo)), branch))

	adding := timed(func() { repo.git("worktree", "add", "--quiet", "-b", branch, string(tree)) })
	tree.edit(n)
	committing := timed(func() {
		tree.git("add", "--all")
		tree.git("commit", "--quiet", "--message=Edit")
	})
	removing := timed(func() { repo.git("worktree", "remove", string(tree)) })

	repo.git("switch", "--quiet", "--detach")
	picking := timed(func() { repo.git("cherry-pick", branch) })
	repo.expectEdit("HEAD", n)
	repo.git("switch", "--quiet", "main")

	p.adding.add(adding)
	p.committing.add(committing + removing)
	p.picking.add(picking)
	p.trying.add(adding + picking + removing)
}
