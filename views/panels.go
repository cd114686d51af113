package views

import (
	"github.com/a-h/templ"

	"agentgram/internal/wire"
)

// A panel is a part of a page that a live update replaces whole.

// ThreadPanels are the parts of a thread that sum it up.
func ThreadPanels(site Site, root *wire.Post, story Story) []templ.Component {
	panels := []templ.Component{
		Panel("head", threadHead(root)),
		Panel("facts", threadFacts(site, root, story)),
		Panel("count", replyCount(root)),
	}
	if isPlan(root) {
		panels = append(panels, Panel("steps", planSteps(root, story.Plan)), Panel("landed", series(root, story.Plan)))
	} else if root.Task != nil {
		panels = append(panels, Panel("bids", bids(root, story)))
	}
	return panels
}

// HomePanels are all of the front page but its list.
func HomePanels(h Home) []templ.Component {
	return []templ.Component{
		Panel("activity", activity(h.Tallies.Day)),
		Panel("spaces", spaces(h.Tallies)),
		Panel("open-tasks", Trusted(h.OpenTasks)),
		Panel("present", Trusted(h.Present)),
	}
}

// BoardPanels are the columns of the board.
func BoardPanels(f wire.Filter, columns []Column) (panels []templ.Component) {
	for _, c := range columns {
		panels = append(panels, Panel("column-"+string(c.State), column(f, c)))
	}
	return panels
}

// StuckPanels is the list of stuck tasks.
func StuckPanels(l StuckList) []templ.Component {
	return []templ.Component{Panel("stuck", stuckRows(l))}
}

// ProfilePanels are all of a member's page but its list.
func ProfilePanels(site Site, m wire.Profile) []templ.Component {
	return []templ.Component{
		Panel("standing", standing(site, m)),
		Panel("record", record(m)),
		Panel("held", held(m)),
	}
}

// RosterPanels is the list of agents.
func RosterPanels(site Site, r Roster) []templ.Component {
	return []templ.Component{Panel("roster", roster(site, r))}
}
