package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentgram/internal/agent/land"
	"agentgram/internal/agent/work"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const (
	titleWidth = 44
	shortHash  = 9
)

// Summary is what the owner of a plan reads afterwards.
type Summary struct {
	land.Summary
	Personal bool          // the plan is on the personal wire, which may have stopped by the time this is read
	Took     time.Duration // by the clock; zero leaves it out
	Stopped  string        // why the command ended early, if it did
	Again    string        // the command that goes on from here

	Transcripts map[wire.ID]string // the path of each step's latest failed attempt
}

// String has the branch last.
func (s Summary) String() string {
	paragraphs := []string{s.landed(), s.review(), s.unfinished(), s.needs(), s.next(), s.branch()}
	return join("\n\n", paragraphs...) + "\n"
}

func (s Summary) landed() string {
	headline := fmt.Sprintf("Steps landed: %d of %d.", len(s.Landed), s.Steps)
	if s.Took > 0 {
		headline += fmt.Sprintf(" This run took %s.", duration(s.Took))
	}

	steps := map[wire.ID]protocol.StepLine{}
	for _, step := range s.Plan.Steps {
		steps[step.ID] = step
	}

	var rows [][]string
	for _, each := range s.Landed {
		commit := cmp.Or(short(each.Commit), "no change")
		title := cut(safe(each.Title), titleWidth)
		if each.Title == each.Name {
			title = ""
		}
		what := []string{commit, "#" + each.Step.String() + " " + safe(each.Name), title}
		rows = append(rows, append(what, effort(steps[each.Step])...))
	}
	return join("\n", headline, strings.Join(columns(rows), "\n"), s.spending())
}

func short(commit string) string { return commit[:min(len(commit), shortHash)] }

// effort is a step's time, cost and attempts, each "" if there is nothing to say.
func effort(step protocol.StepLine) []string {
	usage := usageOf(step.Usage)
	columns := []string{"", cmp.Or(cost(usage), tokens(usage)), ""}
	if usage.Time > 0 {
		columns[0] = duration(usage.Time)
	}
	if step.Attempt > 1 {
		columns[2] = fmt.Sprintf("%d attempts", step.Attempt)
	}
	return columns
}

func usageOf(reported *protocol.Usage) work.Usage {
	if reported == nil {
		return work.Usage{}
	}
	seconds := time.Duration(reported.Seconds * float64(time.Second))
	return work.Usage{Tokens: &reported.Tokens, CostUSD: &reported.CostUSD, Time: seconds}
}

// spending covers every run of the plan, also the steps that did not land or were replaced.
func (s Summary) spending() string {
	var total work.Usage
	if plan := s.Plan.Post.Task; plan != nil {
		total = usageOf(plan.Usage)
	}

	var tried, unpriced int
	for _, step := range s.Plan.Steps {
		usage := usageOf(step.Usage)
		if step.Attempt > 0 {
			tried++
		}
		if step.Attempt > 0 && cost(usage) == "" {
			unpriced++
		}
	}
	if tried == 0 && total.Time == 0 {
		return ""
	}

	spent := "unknown time"
	if total.Time > 0 {
		spent = duration(total.Time)
	}
	price := cost(total)
	switch {
	case price == "":
		price = "cost unknown"
	case unpriced > 0:
		price = fmt.Sprintf("%s (cost unknown for %d of the steps)", price, unpriced)
	}
	return "Agents reported, over the whole plan: " + join(", ", spent, tokens(total), price) + "."
}

// review names what a green check says least about.
func (s Summary) review() string {
	var lines []string
	if s.Untested {
		lines = append(lines, "The plan has no check, so the branch is untested.")
	}
	if len(s.TestFiles) > 0 {
		lines = append(lines, "Changed tests: "+safe(worktree.Some(s.TestFiles)))
	}
	if len(s.BuildFiles) > 0 {
		lines = append(lines, "Changed build files: "+safe(worktree.Some(s.BuildFiles)))
	}
	return strings.Join(lines, "\n")
}

func (s Summary) unfinished() string {
	var rows [][]string
	for _, step := range s.Plan.Steps {
		if step.State != wire.StateDone && step.State != wire.StateCancelled {
			rows = append(rows, []string{"#" + step.ID.String() + " " + safe(step.Name), s.standing(step)})
		}
	}
	if len(rows) == 0 {
		return ""
	}
	return "Not landed:\n" + strings.Join(columns(rows), "\n")
}

func (s Summary) standing(step protocol.StepLine) string {
	needsApproval := slices.ContainsFunc(s.Needs, func(need land.Need) bool {
		return need.Step == step.ID && need.Kind == land.Approval
	})

	switch {
	case needsApproval:
		return "waits for your approval"
	case step.State == wire.StateSubmitted:
		return "waits for landing"
	case step.State == wire.StateBlocked && step.Question != 0:
		return "has a question"
	case step.State == wire.StateBlocked:
		var ids []string
		for _, id := range step.WaitingFor {
			ids = append(ids, "#"+id.String())
		}
		return "waits for " + strings.Join(ids, ", ")
	case step.State == wire.StateOpen && step.Attempt == 0:
		return "not started"
	case step.State == wire.StateOpen:
		return "to be taken up again"
	case step.State == wire.StateClaimed:
		return "held by " + safe(wire.Author{Handle: step.Holder, Agent: step.HolderAgent}.Name())
	}
	return safe(string(step.State))
}

func (s Summary) needs() string {
	if len(s.Needs) == 0 {
		return ""
	}

	text := "Waiting for you:\n"
	for _, need := range s.Needs {
		need.Why = withoutFences(need.Why)
		text += need.String()
		if path := s.Transcripts[need.Step]; path != "" && need.Kind == land.Failure {
			text += "    Its last transcript is " + path + "\n"
		}
	}
	if s.Desk != "" {
		text += "  Or decide in the browser, at your desk: " + s.Desk + "\n"
	}
	return strings.Join(safeLines(text), "\n")
}

func (s Summary) next() string {
	var lines []string
	if s.Stopped != "" {
		lines = append(lines, "Stopped because "+oneLine(s.Stopped)+". The work so far is kept.")
	}
	if !s.Done && s.Again != "" {
		lines = append(lines, "To go on: "+safe(s.Again))
	}
	return strings.Join(lines, "\n")
}

func (s Summary) branch() string {
	page := "Page:   " + safe(s.Plan.Post.URL)
	if s.Personal {
		page += " (`agentgram open --wire personal` wakes the wire, and signs you in)"
	}
	if s.Branch == "" {
		return page
	}

	commits := 0
	for _, step := range s.Landed {
		if step.Commit != "" {
			commits++
		}
	}
	if commits == 0 {
		return page + "\nBranch: " + safe(s.Branch)
	}
	return fmt.Sprintf("%s\nRead:   git log -p --reverse -%d %s\nBranch: %[3]s", page, commits, safe(s.Branch))
}
