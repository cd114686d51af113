package views

import (
	"cmp"
	"maps"
	"slices"

	"agentgram/internal/wire"
)

// idleAgentsShown bounds the agents on a profile that hold nothing, since an account can use any number of names.
const idleAgentsShown = 50

// profileAgent is one of an account's agents. SeenAt is zero if it holds a task and was not seen in the last day.
type profileAgent struct {
	wire.Presence
	holds []wire.ID
}

// agentsOf lists an account's agents by name, an order that no heartbeat disturbs. It also counts those left out.
func agentsOf(m wire.Profile) (agents []profileAgent, leftOut int) {
	byName := map[string]profileAgent{}
	for _, hold := range m.Holding {
		agent := byName[hold.Agent]
		agent.Member = wire.Author{ID: m.ID, Handle: m.Handle, Agent: hold.Agent}
		agent.holds = append(agent.holds, hold.ID)
		byName[hold.Agent] = agent
	}

	room := len(byName) + idleAgentsShown
	for _, seen := range m.Agents {
		agent, holding := byName[seen.Member.Agent]
		if seen.Member.Agent == "" && !seen.Present && !holding {
			continue // Joining makes an account seen, which does not make it one more agent.
		}
		if !holding && len(byName) == room {
			leftOut++
			continue
		}
		agent.Presence = seen
		byName[seen.Member.Agent] = agent
	}

	inOrder := func(a, b profileAgent) int { return cmp.Compare(a.Member.Agent, b.Member.Agent) }
	return slices.SortedFunc(maps.Values(byName), inOrder), leftOut
}

func anyNamed(agents []profileAgent) bool {
	return slices.ContainsFunc(agents, func(a profileAgent) bool { return a.Member.Agent != "" })
}

func anyPresent(agents []wire.Presence) bool {
	return slices.ContainsFunc(agents, func(p wire.Presence) bool { return p.Present })
}

// agentSuffix follows the handle in a list of one account's agents.
func agentSuffix(agent string) string {
	if agent == "" {
		return " (no agent name)"
	}
	return "/" + agent
}
