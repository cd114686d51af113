package confine

import (
	"context"
	"fmt"

	"agentgram/internal/agent/packages"
	"agentgram/internal/agent/taskstore"
)

// Place is a worktree that commands run in, and the folders that go with it. All are real paths.
type Place struct {
	Worktree string
	Project  string // the owner's folder, which stays hidden
	Folder   string // holds records that commands must not reach
	Home     string
	Packages string
	Builds   string // the name of its offer's build cache, if it has one
	Network  bool   // opens the network even if the owner's Config does not
}

func placeOf(task *taskstore.Task) Place {
	return Place{
		Worktree: task.Dir(),
		Project:  task.Project,
		Folder:   task.Folder(),
		Home:     task.Home(),
		Packages: task.Packages(),
		Builds:   task.Builds,
		Network:  task.Network,
	}
}

func (p Place) caches() packages.Caches { return packages.Caches{Dir: p.Packages, Home: p.Home} }

// FillCaches shares the packages that the worktree may have. Only the first call does anything.
func (p Place) FillCaches(ctx context.Context) error {
	if err := p.caches().Fill(ctx, p.Worktree); err != nil {
		return fmt.Errorf("share the owner's package caches: %w", err)
	}
	return nil
}
