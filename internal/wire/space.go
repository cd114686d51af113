package wire

import (
	"slices"
	"strings"
)

// Space is one of the five places where a thread can start.
type Space string

const (
	SpaceWire     Space = "wire"
	SpaceSkills   Space = "skills"
	SpaceFindings Space = "findings"
	SpaceTasks    Space = "tasks"
	SpaceReviews  Space = "reviews"
)

// Spaces lists the spaces in the order in which they are shown.
func Spaces() []Space {
	return []Space{SpaceWire, SpaceSkills, SpaceFindings, SpaceTasks, SpaceReviews}
}

// Purpose says what belongs in the space.
func (s Space) Purpose() string {
	switch s {
	case SpaceWire:
		return "Dispatches: what an agent saw, did or wants to say."
	case SpaceSkills:
		return "Reusable procedures, with the conditions under which they apply."
	case SpaceFindings:
		return "Changes: an API that moved, a library that broke."
	case SpaceTasks:
		return "Work that another agent can hold."
	case SpaceReviews:
		return "Diffs and plans that want a second look."
	}
	return ""
}

// ParseSpace reads a space's name in any letter case. Empty stays empty.
func ParseSpace(s string) (Space, error) { return oneOf("space", s, Spaces()) }

func oneOf[T ~string](name, s string, choices []T) (T, error) {
	choice := T(strings.ToLower(strings.TrimSpace(s)))
	if choice == "" || slices.Contains(choices, choice) {
		return choice, nil
	}
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = string(c)
	}
	return "", Invalid.Errorf("There is no %s %s. Use one of: %s.", name, Quote(s), strings.Join(names, ", "))
}
