package plan

import (
	"fmt"
	"strings"

	"agentgram/internal/protocol"
	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// Posted says what Post did.
type Posted struct {
	protocol.PlanResult
	Base      string  // "" for a plan without a repository
	Revised   bool    // the file had a plan already
	Cancelled wire.ID // the file's earlier plan, which a new one has replaced

	before []protocol.StepLine
}

// String leaves out the plan's address.
func (p Posted) String() string {
	what := fmt.Sprintf("%d with %s", p.ID, count(len(p.Steps), "step"))
	if p.Base != "" {
		what += fmt.Sprintf(", on commit %.12s", p.Base)
	}

	switch {
	case p.Revised:
		return fmt.Sprintf("This is plan %s: %s.%s", what, p.changes(), p.lateChanges())
	case p.Cancelled != 0:
		return fmt.Sprintf("Posted plan %s. Plan %d is cancelled.", what, p.Cancelled)
	}
	return fmt.Sprintf("Posted plan %s.", what)
}

// lateChanges is a line of its own, if the file has edits that no agent will act on.
func (p Posted) lateChanges() string {
	var names []string
	for _, name := range p.TooLate {
		names = append(names, invisible.SpellBytes(name))
	}
	if len(names) == 0 {
		return ""
	}
	return "\nChanges to steps that are done have no effect: " + strings.Join(names, ", ") +
		". Put a correction in a new step."
}

// changes counts what a revision did to the steps.
func (p Posted) changes() string {
	counts := map[string]int{"added": len(p.Steps)}
	for _, old := range p.before {
		if old.State == wire.StateCancelled {
			continue
		}

		id, stays := p.Steps[old.Name]
		if stays {
			counts["added"]--
		}
		switch {
		case old.State == wire.StateDone:
			counts["done already"]++
		case !stays:
			counts["cancelled"]++
		case id != old.ID:
			counts["replaced"]++
		case old.State == wire.StateFailed:
			counts["retried"]++
		}
	}

	var parts []string
	for _, change := range []string{"done already", "added", "replaced", "retried", "cancelled"} {
		if counts[change] > 0 {
			parts = append(parts, fmt.Sprint(counts[change], " ", change))
		}
	}
	if len(parts) == 0 {
		return "no step has changed"
	}
	return strings.Join(parts, ", ")
}
