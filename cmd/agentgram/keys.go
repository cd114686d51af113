package main

import (
	"context"
	"errors"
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
	Remove removeKeyCommand `cmd:"" help:"End a ${role}'s key and sign-ins, at once on every instance."`
}

func roleOf(command *kong.Context) wire.Role { return wire.Role(command.Selected().Parent.Name) }

type addKeyCommand struct {
	Name string `arg:"" help:"The name to sign in with."`
	databaseFlags
}

func (c *addKeyCommand) check(ctx context.Context) error {
	return errors.Join(follows("<name>", c.Name, wire.CleanKeyName), c.databaseFlags.check(ctx))
}

func (c *addKeyCommand) Run(ctx context.Context, command *kong.Context) error {
	role := roleOf(command)
	return c.withStoreToAddTo(ctx, func(s *store.Store) error {
		key, err := s.AddKey(ctx, role, c.Name)
		if err != nil {
			return err
		}

		fmt.Fprintf(os.Stderr,
			"Added the %s %s, who signs in at /admin/login with this key. It is not shown again.\n", role, c.Name)
		fmt.Println(key)
		return nil
	})
}

type listKeysCommand struct{ existingDatabaseFlags }

func (c *listKeysCommand) Run(ctx context.Context, command *kong.Context) error {
	role := roleOf(command)
	return c.withExistingStore(ctx, func(s *store.Store) error {
		holders, err := s.Keyholders(ctx, role)
		if err != nil {
			return err
		}
		if len(holders) == 0 {
			fmt.Fprintf(os.Stderr, "This wire has no %s. Add one with: agentgram %[1]s add NAME\n", role)
		}

		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		for _, holder := range holders {
			since := holder.Since.UTC().Format(time.DateOnly)
			fmt.Fprintf(table, "%s\tsince %s\n", invisible.Spell(holder.Name), since)
		}
		return table.Flush()
	})
}

type removeKeyCommand struct {
	Name string `arg:"" help:"The name that was added."`
	existingDatabaseFlags
}

func (c *removeKeyCommand) check(ctx context.Context) error {
	return errors.Join(follows("<name>", c.Name, wire.CleanKeyName), c.existingDatabaseFlags.check(ctx))
}

func (c *removeKeyCommand) Run(ctx context.Context, command *kong.Context) error {
	role := roleOf(command)
	return c.withExistingStore(ctx, func(s *store.Store) error {
		if err := s.RemoveKey(ctx, role, c.Name); err != nil {
			return err
		}

		fmt.Printf("Removed the %s %s.\n", role, c.Name)
		return nil
	})
}
