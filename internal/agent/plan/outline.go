package plan

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

// OrderNote says that the steps run in order, if that is only because the file states no dependency.
func (f *File) OrderNote() string {
	if !f.InOrder || len(f.Steps) < 2 {
		return ""
	}
	return f.Path + ` states no dependency, so its steps run in order. ` +
		`Write "after:" under the steps' headings to run them side by side.`
}

// Warnings lists what may not have been read as it was meant, one line each.
func (f *File) Warnings() []string {
	var lines []string
	for _, note := range f.Notes {
		lines = append(lines, f.errorAt(note.Line, "%s", note.Message).Error())
	}
	return lines
}

// Outline shows the steps and their order.
func (f *File) Outline() string {
	var text strings.Builder
	fmt.Fprintln(&text, f.Title)
	fmt.Fprintln(&text, "check:", cmp.Or(f.Check, "none"))
	if len(f.Workers) > 0 {
		fmt.Fprintln(&text, "workers:", strings.Join(f.Workers, ", "))
	}
	if f.Approve {
		fmt.Fprintln(&text, "approve: every result waits for you")
	}

	rounds := f.Rounds()
	lastRound := 0
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nROUND\tSTEP\tAFTER\tTITLE")
	for _, step := range f.Steps {
		title := step.Title
		if step.Priority != "" {
			title += fmt.Sprintf("  [priority: %s]", step.Priority)
		}
		if step.Check != "" {
			title += fmt.Sprintf("  [check: %s]", step.Check)
		}
		after := cmp.Or(strings.Join(step.After, ", "), "-")
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", rounds[step.Name], step.Name, after, title)
		lastRound = max(lastRound, rounds[step.Name])
	}
	_ = table.Flush() // a strings.Builder never fails

	fmt.Fprintf(&text, "\n%s in %s.", count(len(f.Steps), "step"), count(lastRound, "round"))
	if f.Ticked > 0 {
		fmt.Fprintf(&text, " Left out: %s.", count(f.Ticked, "ticked step"))
	}
	fmt.Fprintln(&text)
	if note := f.OrderNote(); note != "" {
		fmt.Fprintln(&text, note)
	}
	if long := len(f.tooLong(wire.DefaultMaxBody)); long > 0 {
		fmt.Fprintf(&text, "%s over %d characters: your personal wire takes that, and most shared wires do not.\n",
			count(long, "text"), wire.DefaultMaxBody)
	}
	return invisible.SpellBytes(text.String())
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
