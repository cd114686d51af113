package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/tools"
)

type bridgeProjectCommand struct {
	List   bridgeProjectListCommand   `cmd:"" default:"1" help:"Show the projects."`
	Add    bridgeProjectAddCommand    `cmd:"" help:"Add a folder, or change its settings."`
	Remove bridgeProjectRemoveCommand `cmd:"" help:"Take a project off the list. Its conversations go on."`
}

type bridgeProjectAddCommand struct {
	Folder      string `arg:"" optional:"" type:"path" default:"." help:"The folder. The default is the current one."`
	Name        string `placeholder:"NAME" help:"What to call it in the chat. The default is the folder's name."`
	Agent       string `placeholder:"NAME" help:"The agent to start there. The default is the one that the chat already uses."`
	Permissions string `default:"ask" enum:"ask,deny,allow" help:"When the agent wants to use a tool: ask in the chat, deny or allow."`
}

func (c bridgeProjectAddCommand) check(context.Context) error {
	return errors.Join(
		about("<folder>", checkFolder(c.Folder)),
		about("--name", project.CheckName(cmp.Or(c.Name, project.NameFor(c.Folder)))),
	)
}

func (c bridgeProjectAddCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	args := tools.ProjectArgs{Cwd: c.Folder, Name: c.Name, Adapter: c.Agent, Permissions: c.Permissions}

	var added state.Project
	if err := paths.call(ctx, "project_add", args, &added); err != nil {
		return err
	}
	fmt.Printf("Added %s. In the chat, send: /new %s\n", added.Cwd, added.Name)
	return nil
}

type bridgeProjectListCommand struct{}

func (bridgeProjectListCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	var projects []state.Project
	if err := paths.call(ctx, "project_list", struct{}{}, &projects); err != nil {
		return err
	}
	if len(projects) == 0 {
		fmt.Println("There are no projects. Add one with: agentgram bridge project add FOLDER")
		return nil
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tFOLDER\tPERMISSIONS\tAGENT")
	for _, p := range projects {
		agent := cmp.Or(p.Adapter, "same as the chat")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.Name, p.Cwd, p.Permissions, agent)
	}
	return table.Flush()
}

type bridgeProjectRemoveCommand struct {
	Name string `arg:"" help:"The project's name."`
}

func (c bridgeProjectRemoveCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	var result tools.ProjectRemoved
	if err := paths.call(ctx, "project_remove", tools.ProjectName{Name: c.Name}, &result); err != nil {
		return err
	}
	fmt.Printf("Removed %s.\n", c.Name)
	return nil
}
