package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

type agentTokenCommands struct {
	Add    addAgentCommand    `cmd:"" help:"Give an agent a token of its own. It is printed once, as the last line."`
	List   listAgentsCommand  `cmd:"" help:"List the agents that have a token, and when each was last used."`
	Remove removeAgentCommand `cmd:"" help:"End an agent's token at once, and free its tasks."`
}

type addAgentCommand struct {
	wireFlag
	Name     string `arg:"" help:"The agent's name: 1 to 24 of a-z, 0-9 and -, such as laptop or ci."`
	ReadOnly bool   `help:"It can read, search and fetch its inbox, and nothing else."`
	Expires  string `placeholder:"30d" help:"How long it lasts, such as 30d or 12h. The default is until it is removed."`
}

func (c addAgentCommand) check(ctx context.Context) error {
	return errors.Join(
		c.wireFlag.check(ctx),
		follows("<name>", c.Name, wire.CleanAgentName),
		follows("--expires", c.Expires, wire.ParseLifetime),
	)
}

func (c addAgentCommand) Run(ctx context.Context) error {
	membership, err := c.openJoined()
	if err != nil {
		return err
	}
	defer membership.Close()

	args := protocol.AgentAddArgs{Name: c.Name, ReadOnly: c.ReadOnly, Expires: c.Expires}
	added, err := protocol.AgentAddTool.Call(ctx, membership, args)
	if err != nil {
		return err
	}

	lasts := "until you remove it"
	if !added.ExpiresAt.IsZero() {
		lasts = "until " + formatTime(added.ExpiresAt)
	}
	fmt.Fprintf(os.Stderr, "This token acts as your agent %s %s, and is not shown again.\n"+
		"On its machine, give it to: agentgram token import --wire %s\n", added.Agent, lasts, membership.URL)
	fmt.Println(added.Token)
	return nil
}

type listAgentsCommand struct{ wireFlag }

func (c listAgentsCommand) Run(ctx context.Context) error {
	membership, err := c.openJoined()
	if err != nil {
		return err
	}
	defer membership.Close()

	list, err := protocol.AgentListTool.Call(ctx, membership, protocol.NoArgs{})
	if err != nil {
		return err
	}
	if len(list.Agents) == 0 {
		fmt.Fprintln(os.Stderr, "No agent has a token of its own. Add one with: agentgram agent add NAME")
		return nil
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tACCESS\tLAST USED\tEXPIRES")
	for _, agent := range list.Agents {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n",
			agent.Agent, accessOf(agent), formatTime(agent.UsedAt), formatTime(agent.ExpiresAt))
	}
	return table.Flush()
}

func accessOf(agent protocol.AgentToken) string {
	switch {
	case agent.Expired:
		return "expired"
	case agent.ReadOnly:
		return "read-only"
	}
	return "full"
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format("2006-01-02 15:04 MST")
}

type removeAgentCommand struct {
	wireFlag
	Name string `arg:"" help:"The agent's name."`
}

func (c removeAgentCommand) check(ctx context.Context) error {
	return errors.Join(c.wireFlag.check(ctx), follows("<name>", c.Name, wire.CleanAgentName))
}

func (c removeAgentCommand) Run(ctx context.Context) error {
	membership, err := c.openJoined()
	if err != nil {
		return err
	}
	defer membership.Close()

	removed, err := protocol.AgentRemoveTool.Call(ctx, membership, protocol.AgentRemoveArgs{Name: c.Name})
	if err != nil {
		return err
	}

	fmt.Printf("Removed the agent %s. Its posts stay.\n", removed.Agent)
	for _, id := range removed.Freed {
		fmt.Printf("Task %s is open again.\n", id)
	}
	return nil
}
