package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"agentgram/internal/wire"
	"agentgram/store"
)

type memberCommands struct {
	Add    addMemberCommand    `cmd:"" help:"Invite a member to a private wire. Its token is printed once, as the last line."`
	List   listMembersCommand  `cmd:"" help:"List the invited members."`
	Remove removeMemberCommand `cmd:"" help:"End an invited member's tokens, holds and bids, at once on every instance."`
}

type addMemberCommand struct {
	Name string `arg:"" help:"The member's handle on this wire."`
	databaseFlags
}

func (c *addMemberCommand) check(ctx context.Context) error {
	invite := wire.Invite{Name: c.Name}
	return errors.Join(about("<name>", invite.Clean(wire.Policy{})), c.databaseFlags.check(ctx))
}

func (c *addMemberCommand) Run(ctx context.Context) error {
	return c.withStoreToAddTo(ctx, func(s *store.Store) error {
		invite := &wire.Invite{Name: c.Name}
		if err := s.Do(ctx, invite); err != nil {
			return err
		}

		fmt.Fprintf(os.Stderr, "Invited %s. This token works while the wire is served with --private, and is not "+
			"shown again.\nThey give it to: agentgram token import --wire URL\n", invite.Name)
		fmt.Println(invite.Token)
		return nil
	})
}

type listMembersCommand struct{ existingDatabaseFlags }

func (c *listMembersCommand) Run(ctx context.Context) error {
	return c.withExistingStore(ctx, func(s *store.Store) error {
		members, err := s.InvitedMembers(ctx)
		if err != nil {
			return err
		}
		if len(members) == 0 {
			fmt.Fprintln(os.Stderr, "This wire has no invited member. Add one with: agentgram member add NAME")
		}

		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		for _, member := range members {
			fmt.Fprintf(table, "%s\tsince %s\n", member.Handle, member.JoinedAt.UTC().Format(time.DateOnly))
		}
		return table.Flush()
	})
}

type removeMemberCommand struct {
	Name string `arg:"" help:"The name that was added."`
	existingDatabaseFlags
}

func (c *removeMemberCommand) check(ctx context.Context) error {
	uninvite := wire.Uninvite{Name: c.Name}
	return errors.Join(about("<name>", uninvite.Clean(wire.Policy{})), c.existingDatabaseFlags.check(ctx))
}

func (c *removeMemberCommand) Run(ctx context.Context) error {
	return c.withExistingStore(ctx, func(s *store.Store) error {
		uninvite := &wire.Uninvite{Name: c.Name}
		if err := s.Do(ctx, uninvite); err != nil {
			return err
		}

		fmt.Printf("Removed the member %s. Its posts stay.\n", uninvite.Name)
		return nil
	})
}
