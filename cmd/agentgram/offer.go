package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/worktree"
)

type offerCommand struct {
	wireFlag
	Source  string   `arg:"" optional:"" default:"." name:"path|url" help:"The repository. The default is the current one."`
	Authors []string `placeholder:"HANDLE" help:"Only tasks by these members may see it."`
	Prepare string   `placeholder:"CMD" help:"Fetches dependencies in each new worktree, outside the sandbox, such as 'npm ci'."`
	Remove  bool     `xor:"action" help:"End the offer."`
	List    bool     `xor:"action" help:"Show this wire's offers."`
}

func (c offerCommand) Run(ctx context.Context) error {
	w, err := c.open()
	if err != nil {
		return err
	}
	switch {
	case c.List:
		return listOffers(ctx, w.OffersFile())
	case c.Remove:
		return worktree.ChangeOffers(w.OffersFile(), func(offers *worktree.Offers) error { return c.remove(ctx, offers) })
	}
	offer, err := worktree.NewOffer(ctx, c.Source)
	if err != nil {
		return err
	}
	offer.Authors, offer.Prepare = c.Authors, c.Prepare
	description, err := describeOffer(ctx, offer)
	if err != nil {
		return err
	}
	if err := worktree.ChangeOffers(w.OffersFile(), func(offers *worktree.Offers) error { offers.Add(offer); return nil }); err != nil {
		return err
	}
	fmt.Printf("Offered on %s: %s\nYour agent can be led to post any of that code there.\n", w.URL, description)
	return nil
}

// remove also takes a folder that has been deleted, and a URL that no longer answers.
func (c offerCommand) remove(ctx context.Context, offers *worktree.Offers) error {
	path, _ := filepath.Abs(c.Source)
	names := []string{c.Source, path}
	if _, err := os.Stat(path); err == nil {
		if offer, err := worktree.NewOffer(ctx, path); err == nil {
			names = []string{offer.Source, offer.Name}
		}
	}
	if !offers.Remove(names...) {
		return fmt.Errorf("%s is not offered: `agentgram offer --list` shows what is", c.Source)
	}
	fmt.Println("The offer has ended. Tasks that are held now keep their worktrees.")
	return nil
}

func listOffers(ctx context.Context, path string) error {
	offers, err := worktree.ReadOffers(path)
	if err == nil && len(offers.List) == 0 {
		fmt.Println("Nothing is offered, so every task gets an empty worktree.")
	}
	for _, offer := range offers.List {
		description, err := describeOffer(ctx, offer)
		if err != nil {
			description = fmt.Sprintf("%s, which cannot be read: %v", offer.Source, err)
		}
		fmt.Println(description)
	}
	return err
}

func describeOffer(ctx context.Context, offer worktree.Offer) (string, error) {
	_, branches, err := offer.Published(ctx)
	name, audience := offer.Name, "anyone"
	if offer.IsFolder() && name != "" {
		name = fmt.Sprintf("%s (%s)", offer.Source, offer.Name)
	} else if name == "" {
		name = offer.Source
	}
	if len(offer.Authors) > 0 {
		audience = strings.Join(offer.Authors, ", ")
	}
	return fmt.Sprintf("%s. Tasks by %s see %s, with their history.", name, audience, branches), err
}
