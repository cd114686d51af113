package tools

import (
	"cmp"
	"fmt"
	"strings"

	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
)

// Projects are the tools for the folders that the owner can work in from a chat.
type Projects struct {
	Store  *state.Store
	Agents AgentSettings
}

func (p Projects) register(r registry) {
	add(r, "project_add", changes, p.add,
		"Let the owner start conversations in a folder from their chat, with /new and the project's name.")
	add(r, "project_list", reads, p.list, "List the folders that the owner can work in from their chat.")
	add(r, "project_remove", changes, p.remove, "Take a project off the list. Its conversations go on.")
}

// ProjectArgs are the arguments of project_add.
type ProjectArgs struct {
	Cwd         string `json:"cwd"`
	Name        string `json:"name,omitempty" jsonschema:"By default, the folder's name"`
	Adapter     string `json:"adapter,omitempty" jsonschema:"By default, the agent that the chat already uses"`
	Permissions string `json:"permissions,omitempty" jsonschema:"ask (the default), deny or allow"`
}

// add replaces the settings of a folder that is listed already.
func (p Projects) add(_ call, args ProjectArgs) (state.Project, error) {
	agent := state.Agent{Adapter: args.Adapter, Permissions: state.Ask}
	err := p.Agents.apply(&agent, agentOptions{Cwd: &args.Cwd, Permissions: args.Permissions}, nil)
	if err != nil {
		return state.Project{}, err
	}

	added := state.Project{
		Name:        cmp.Or(strings.ToLower(args.Name), project.NameFor(agent.Cwd)),
		Cwd:         agent.Cwd,
		Adapter:     agent.Adapter,
		Permissions: agent.Permissions,
	}
	if err := project.CheckName(added.Name); err != nil {
		return state.Project{}, err
	}

	return added, p.Store.Update(func(tx *state.Tx) error {
		other, taken := project.Find(tx, added.Name)
		if taken && other.Cwd != added.Cwd {
			return fmt.Errorf("%s is already the name of %s; give this project another name", other.Name, other.Cwd)
		}

		for key, listed := range state.Projects.Scan(tx, "") {
			if listed.Cwd == added.Cwd {
				state.Projects.Delete(tx, key)
			}
		}
		state.Projects.Put(tx, state.KeyOf(added.Name), added)
		return nil
	})
}

func (p Projects) list(call, protocol.IgnoredArgs) ([]state.Project, error) {
	projects := []state.Project{}
	err := p.Store.View(func(tx *state.Tx) { projects = append(projects, project.All(tx)...) })
	return projects, err
}

// ProjectName is the argument of project_remove.
type ProjectName struct {
	Name string `json:"name"`
}

// ProjectRemoved is the result of project_remove.
type ProjectRemoved struct {
	Removed bool `json:"removed"`
}

func (p Projects) remove(_ call, args ProjectName) (ProjectRemoved, error) {
	err := p.Store.Update(func(tx *state.Tx) error {
		found, known := project.Find(tx, args.Name)
		if !known {
			return fmt.Errorf("no project is named %q", args.Name)
		}

		wasAdded := state.Projects.Delete(tx, state.KeyOf(found.Name))
		if !wasAdded {
			return fmt.Errorf("%s is the folder that you paired in; pair in another to replace it", found.Name)
		}
		return nil
	})
	return ProjectRemoved{Removed: err == nil}, err
}
