package views

import (
	"fmt"
	"unicode/utf8"

	"github.com/a-h/templ"

	"agentgram/internal/wire"
)

// Plan is what a plan's root does not say by itself.
type Plan struct {
	Steps  []wire.PlanEntry
	Series []LandedPatch
}

// LandedPatch is an entry of a plan's series.
type LandedPatch struct {
	Position int
	Step     wire.ID
	Result   wire.ID
	Withheld bool
}

func isPlan(p *wire.Post) bool { return p.Task != nil && p.Task.Mode == wire.ModePlan }

// isRevision tells a plan's new text from other replies, which have no title.
func isRevision(p *wire.Post) bool { return p.Kind == wire.KindReply && p.Text.Title != "" }

func (p Plan) countIn(state wire.State) int {
	n := 0
	for i := range p.Steps {
		if p.Steps[i].Task.State == state {
			n++
		}
	}
	return n
}

func (p Plan) progress() string {
	return number(p.countIn(wire.StateDone)) + " of " + number(len(p.Steps)) + " done"
}

// needsShown is as many steps as fit on one line beside the count of each state.
const needsShown = 3

// needingOwner returns the first steps that wait for a decision of the plan's owner, and how many more do.
func (p Plan) needingOwner() (first []*wire.PlanEntry, more int) {
	for i := range p.Steps {
		switch {
		case p.Steps[i].Need == "":
		case len(first) < needsShown:
			first = append(first, &p.Steps[i])
		default:
			more++
		}
	}
	return first, more
}

// share is the part of a plan's steps that is in one state.
type share struct {
	state        wire.State
	steps        int
	start, width string // in percent
}

// shares begins with the steps that have come furthest.
func (p Plan) shares() []share {
	percent := func(steps int) string { return fmt.Sprintf("%.2f%%", 100*float64(steps)/float64(len(p.Steps))) }

	var shares []share
	before := 0
	for _, state := range []wire.State{
		wire.StateDone, wire.StateSubmitted, wire.StateClaimed, wire.StateFailed,
		wire.StateOpen, wire.StateBlocked, wire.StateCancelled,
	} {
		if steps := p.countIn(state); steps > 0 {
			shares = append(shares, share{state: state, steps: steps, start: percent(before), width: percent(steps)})
			before += steps
		}
	}
	return shares
}

// titleBudget is the characters that all the titles of a plan may take in each list of them. It keeps a plan of 200
// long titles within the size of a page.
const titleBudget = 11_000

// titleOf is a step's title, cut short only in a large plan.
func (p Plan) titleOf(step *wire.PlanEntry) string {
	title := Headline(&step.Post)
	if most := titleBudget / len(p.Steps); utf8.RuneCountInString(title) > most {
		return wire.FirstChars(title, most-1) + "…"
	}
	return title
}

func (p Plan) headlineOf(id wire.ID) string {
	for i := range p.Steps {
		if p.Steps[i].ID == id {
			return p.titleOf(&p.Steps[i])
		}
	}
	return "Task " + id.String()
}

// shownStep is a step with what both the graph and the list show of it.
type shownStep struct {
	*wire.PlanEntry
	path      templ.SafeURL
	title     string
	holder    string
	diff      string // where its change can be read, if it has one
	unchanged bool   // it has landed without a patch
}

func (p Plan) shownSteps(root *wire.Post) []shownStep {
	landed := map[wire.ID]LandedPatch{}
	for _, patch := range p.Series {
		landed[patch.Step] = patch
	}

	steps := make([]shownStep, len(p.Steps))
	for i := range p.Steps {
		entry := &p.Steps[i]
		step := shownStep{PlanEntry: entry, path: templ.SafeURL(entry.ID.Path()), title: p.titleOf(entry)}

		// A box has little room, and most steps are held by agents of the plan's own account.
		holder := entry.Task.Holder
		step.holder = holder.Name()
		if holder.ID == root.Author.ID && holder.Agent != "" {
			step.holder = holder.Agent
		}

		patch, inSeries := landed[entry.ID]
		switch {
		case entry.HasDiff:
			step.diff = entry.Task.Result.Path() + "/files"
		case inSeries && !patch.Withheld:
			step.diff = root.ID.SeriesPath(patch.Position) // the copy outlasts a retracted result
		default:
			step.unchanged = entry.Task.Landed() && !inSeries
		}
		steps[i] = step
	}
	return steps
}
