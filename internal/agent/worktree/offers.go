package worktree

import (
	"context"
	"slices"

	"agentgram/internal/agent/home"
)

// Offers is the file of one wire's offers.
type Offers struct {
	home.Format
	List []Offer `json:"offers"`
}

// ReadOffers reads the file at path, which need not exist.
func ReadOffers(path string) (Offers, error) {
	var offers Offers
	if _, err := home.Read(path, &offers); err != nil {
		return Offers{}, err
	}
	return offers, nil
}

// ChangeOffers rewrites the file at path under a lock.
func ChangeOffers(path string, change func(*Offers) error) error {
	unlock, err := home.Lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	offers, err := ReadOffers(path)
	if err != nil {
		return err
	}
	if err := change(&offers); err != nil {
		return err
	}
	return home.Write(path, &offers)
}

// Remove ends every offer of a repository with one of these names, and reports whether there was one.
func (o *Offers) Remove(names ...string) bool {
	before := len(o.List)
	o.List = slices.DeleteFunc(o.List, func(offer Offer) bool {
		return slices.ContainsFunc(names, offer.Named)
	})
	return len(o.List) < before
}

// Add replaces any earlier offer of the same repository, so that a narrower one really narrows.
func (o *Offers) Add(offer Offer) {
	o.Remove(offer.Source, offer.Name)
	o.List = append(o.List, offer)
}

// For finds the offer that covers a task: of the repository that it names, or else of the project.
func (o Offers) For(ctx context.Context, project, repo, author string) *Offer {
	names := []string{repo}
	if repo == "" {
		names = namesOf(ctx, project)
	}
	for _, offer := range o.List {
		if slices.ContainsFunc(names, offer.Named) && offer.Admits(author) {
			return &offer
		}
	}
	return nil
}

// IsOf reports whether this is an offer of the project's own repository.
func (o Offer) IsOf(ctx context.Context, project string) bool {
	return slices.ContainsFunc(namesOf(ctx, project), o.Named)
}

// namesOf returns none for a folder that is not a repository.
func namesOf(ctx context.Context, project string) []string {
	own, err := folderOffer(ctx, project)
	if err != nil {
		return nil
	}
	return []string{own.Source, own.Name}
}
