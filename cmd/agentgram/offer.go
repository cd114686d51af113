package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/wire"
)

type offerCommand struct {
	wireFlag
	Source  string   `arg:"" optional:"" default:"." name:"path|url" help:"The repository. The default is the current one."`
	Authors []string `placeholder:"HANDLE" help:"Only tasks by these members may see it."`
	Prepare string   `placeholder:"CMD" help:"A command that fetches dependencies in each new worktree, outside the sandbox, such as 'npm ci'."`
	Remove  bool     `excludes:"list,authors,prepare" help:"End the offer."`
	List    bool     `excludes:"authors,prepare,path|url" help:"Show this wire's offers."`
}

func (c offerCommand) check(ctx context.Context) error {
	if c.List || c.Remove {
		return c.wireFlag.check(ctx)
	}

	_, sourceErr := worktree.NewOffer(ctx, c.Source)
	return errors.Join(
		c.wireFlag.check(ctx),
		about("<path|url>", sourceErr),
		follows("--authors", c.Authors, wire.CleanHandles),
	)
}

func (c offerCommand) Run(ctx context.Context) error {
	membership, err := c.open()
	if err != nil {
		return err
	}

	switch {
	case c.List:
		return listOffers(ctx, membership.OffersFile())
	case c.Remove:
		return worktree.ChangeOffers(membership.OffersFile(), func(offers *worktree.Offers) error {
			return c.remove(ctx, offers)
		})
	}
	return c.add(ctx, membership)
}

func (c offerCommand) add(ctx context.Context, membership *client.Membership) error {
	offer, err := worktree.NewOffer(ctx, c.Source)
	if err != nil {
		return err
	}
	offer.Authors = c.Authors
	offer.Prepare = c.Prepare
	if err := offer.Check(ctx); err != nil {
		return err
	}

	err = worktree.ChangeOffers(membership.OffersFile(), func(offers *worktree.Offers) error {
		offers.Add(offer)
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Printf("Offered on %s: %s\n", membership.URL, describeOffer(ctx, offer))
	fmt.Println("Your agent can be led to post any of that code there.")
	return nil
}

// remove also takes a folder that has been deleted, and a URL that no longer answers.
func (c offerCommand) remove(ctx context.Context, offers *worktree.Offers) error {
	path, _ := filepath.Abs(c.Source)
	names := []string{c.Source, path}
	if offer, err := worktree.NewOffer(ctx, c.Source); err == nil {
		names = []string{offer.Source, offer.Name}
	}

	if !offers.Remove(names...) {
		return fmt.Errorf("%s is not offered: `agentgram offer --list` shows what is", git.HidePasswords(c.Source))
	}
	fmt.Println("The offer has ended. Tasks that are held now keep their worktrees.")
	return nil
}

func listOffers(ctx context.Context, path string) error {
	offers, err := worktree.ReadOffers(path)
	if err != nil {
		return err
	}

	if len(offers.List) == 0 {
		fmt.Println("Nothing is offered, so every task gets an empty worktree.")
	}
	for _, offer := range offers.List {
		fmt.Println(describeOffer(ctx, offer))
	}
	return nil
}

func describeOffer(ctx context.Context, offer worktree.Offer) string {
	branches, err := offer.Published(ctx)
	if err != nil {
		return fmt.Sprintf("%s, which cannot be read: %v", offer, err)
	}

	audience := "anyone"
	if len(offer.Authors) > 0 {
		audience = strings.Join(offer.Authors, ", ")
	}
	return fmt.Sprintf("%s. Tasks by %s see %s, with their history.", offer, audience, branches)
}
