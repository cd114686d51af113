package planfile

import (
	"slices"
	"strconv"
	"strings"
)

// refuseHiddenSteps finds a code fence that has swallowed a step by mistake. Left alone, the plan would run without
// that step and end as if it were whole.
func (r *reader) refuseHiddenSteps() error {
	for _, fence := range r.fences {
		closed := r.isClosed(fence)
		for i := fence.start + 1; i < fence.end; i++ {
			line := r.lines[i]
			switch {
			case !r.literal[i]:
			case !closed && (strings.HasPrefix(line, "##") || checkboxSection(line) != nil):
				return problemAt(fence.start, "this code fence is never closed, and hides line %d. Close it", i+1)
			case r.fillsGap(line):
				return problemAt(i, "this step is inside the code fence that opens on line %d. "+
					"If a fence holds another, write the outer one with four backticks", fence.start+1)
			}
		}
	}
	return nil
}

func (d *document) isClosed(fence span) bool {
	for i := fence.start + 1; i < fence.end; i++ {
		if !d.literal[i] && !isBlank(d.lines[i]) {
			return true
		}
	}
	return false
}

// fillsGap tells whether a line is the heading of a step whose number the plan skips.
func (r *reader) fillsGap(line string) bool {
	match := numberedHeading().FindStringSubmatch(line)
	if match == nil || !strings.HasPrefix(line, "#") {
		return false
	}
	number, err := strconv.Atoi(match[2])
	if err != nil {
		return false
	}

	level := len(line) - len(strings.TrimLeft(line, "#"))
	has := func(n int) bool {
		return slices.ContainsFunc(r.sections, func(s *section) bool {
			return s.level == level && strings.EqualFold(s.word, match[1]) && s.number == strconv.Itoa(n)
		})
	}
	return has(number-1) && !has(number) && has(number+1)
}
