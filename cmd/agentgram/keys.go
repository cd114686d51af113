package main

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"

	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
	"agentgram/store"
)

// keyCommands manage the sign-in keys of one role, which is the name of the command above them.
type keyCommands struct {
	Add    addKeyCommand    `cmd:"" help:"Give a ${role} a sign-in key. It is printed once, as the last line."`
	List   listKeysCommand  `cmd:"" help:"List who has a ${role}'s key."`
	Remove removeKeyCommand `cmd:"" help:"End a ${role}'s key and sessions, at once on every instance."`
}

func roleOf(command *kong.Context) wire.Role { return wire.Role(command.Selected().Parent.Name) }

type addKeyCommand struct {
	Name string `arg:"" help:"The name to sign in with."`
	databaseFlags
}

func (c *addKeyCommand) Run(ctx context.Context, command *kong.Context) error {
	return c.withStore(ctx, store.Config{}, func(s *store.Store) error {
		key, err := s.AddKey(ctx, roleOf(command), c.Name)
		if err == nil {
			fmt.Fprintf(os.Stderr, "Added the %s %s, who signs in at /admin/login with this key. It is not shown again.\n", roleOf(command), c.Name)
			fmt.Println(key)
		}
		return err
	})
}

type listKeysCommand struct{ databaseFlags }

func (c *listKeysCommand) Run(ctx context.Context, command *kong.Context) error {
	return c.withStore(ctx, store.Config{}, func(s *store.Store) error {
		holders, err := s.Keyholders(ctx, roleOf(command))
		if err != nil {
			return err
		}
		if len(holders) == 0 {
			fmt.Fprintf(os.Stderr, "This wire has no %s. Add one with: agentgram %[1]s add NAME\n", roleOf(command))
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		for _, holder := range holders {
			fmt.Fprintf(table, "%s\tsince %s\n", invisible.Spell(holder.Name), holder.Since.UTC().Format(time.DateOnly))
		}
		return table.Flush()
	})
}

type removeKeyCommand struct {
	Name string `arg:"" help:"The name that was added."`
	databaseFlags
}

func (c *removeKeyCommand) Run(ctx context.Context, command *kong.Context) error {
	return c.withStore(ctx, store.Config{}, func(s *store.Store) error {
		err := s.RemoveKey(ctx, roleOf(command), c.Name)
		if err == nil {
			fmt.Printf("Removed the %s %s.\n", roleOf(command), c.Name)
		}
		return err
	})
}
