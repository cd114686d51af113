package planfile

import "slices"

// Notes point at lines that are read by the rules, but that their author may have meant otherwise.

var (
	unspacedHeading = pattern(`^##+\pL`)
	openCheckbox    = pattern(`^\s*(?:[-*+]|\d+[.)])\s+\[[^xX]\]`)
)

func (r *reader) note(index int, format string, args ...any) {
	r.plan.Notes = append(r.plan.Notes, problemAt(index, format, args...))
}

func (r *reader) noteHeadings() {
	for i, line := range r.lines {
		if !r.literal[i] && unspacedHeading().MatchString(line) {
			r.note(i, "this is read as text. A heading needs a space after its ##")
		}
	}

	for _, h := range r.headings {
		if r.plan.Check == "" && words(h.text) == "validation commands" {
			r.note(h.start, `these are read as text, so the plan has no check. Write "check: COMMAND" under the title`)
		}
	}

	for _, s := range r.sections {
		lines := r.lines[s.start:s.end]
		allTicked := slices.ContainsFunc(lines, anyCheckbox().MatchString) &&
			!slices.ContainsFunc(lines, openCheckbox().MatchString)
		if allTicked && !s.ticked {
			r.note(s.start, "every checkbox here is ticked, but it is still a step. Remove it if it is done")
		}
	}
}

// noteLooseCheckbox finds things to do in the plan's text, which are most likely a step whose heading has no number.
// The steps must have taken their lines.
func (r *reader) noteLooseCheckbox() {
	for _, item := range r.items {
		if !r.taken[item.start] && openCheckbox().MatchString(r.lines[item.start]) {
			r.note(item.start, "this checkbox is in no step, so nobody will be given it to do")
			return
		}
	}
}
