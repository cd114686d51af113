package status

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/state"
)

// maxSessions is how many failing sessions get a line each.
const maxSessions = 5

// Agents checks that the agents which a chat can reach are able to start.
type Agents struct {
	Store    *state.Store
	Launcher launch.Launcher
}

func (a Agents) Checks(ctx context.Context) []Check {
	var agents []state.Agent
	var troubled []state.Session
	err := a.Store.View(func(tx *state.Tx) { agents, troubled = inUse(tx) })
	if err != nil {
		return []Check{Checkf(Failing, "agents", "%v", err)}
	}

	adapters := map[string]bool{}
	folders := map[string]bool{}
	for _, agent := range agents {
		adapters[agent.Adapter] = true
		folders[agent.Cwd] = true
	}
	delete(adapters, "")
	delete(folders, "")

	checks := gather(slices.Sorted(maps.Keys(adapters)), func(name string) []Check {
		if err := a.Launcher.Check(ctx, name); err != nil {
			return []Check{Checkf(Failing, "agent "+name, "cannot start: %v", err)}
		}
		return []Check{Checkf(Works, "agent "+name, "installed")}
	})
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if _, err := os.Stat(folder); err != nil {
			checks = append(checks, Checkf(Failing, "folder", "no agent can start there: %v", err))
		}
	}

	for i, s := range troubled {
		if i == maxSessions {
			return append(checks, Checkf(Notice, "sessions", "%d more have an error; see agent_list", len(troubled)-i))
		}
		checks = append(checks, Checkf(Notice, "session "+cmp.Or(s.Label, s.ID), "last error: %s", s.LastError))
	}
	return checks
}

// inUse lists the agents of the running watchers, the projects and the bound sessions, and those of these
// sessions that have an error. A stranger's folder is the bridge's own, and is made when it is needed.
func inUse(tx *state.Tx) (agents []state.Agent, troubled []state.Session) {
	for _, watcher := range state.Watchers.Scan(tx, "") {
		if watcher.Running && watcher.Mode != state.Route {
			agents = append(agents, watcher.Agent)
		}
	}
	for _, project := range state.Projects.Scan(tx, "") {
		agents = append(agents, state.Agent{Adapter: project.Adapter, Cwd: project.Cwd})
	}

	for _, s := range state.Sessions.Scan(tx, "") {
		if s.Stranger || len(tx.BindingsOf(s.ID)) == 0 {
			continue
		}
		agents = append(agents, s.Agent)
		if s.LastError != "" {
			troubled = append(troubled, s)
		}
	}
	return agents, troubled
}
