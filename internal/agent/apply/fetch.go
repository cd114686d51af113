package apply

import (
	"context"
	"errors"
	"fmt"

	"agentgram/internal/agent/client"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// Fetch gets a post's patch. For a task that has been reported, that is its result's.
func Fetch(ctx context.Context, membership *client.Membership, typedID string) (Change, error) {
	asked, err := wire.ParseID(typedID)
	if err != nil {
		return Change{}, err
	}

	thread, err := protocol.ReadThread(ctx, membership, asked)
	if err != nil {
		return Change{}, err
	}
	headers, err := thread.Headers()
	if err != nil {
		return Change{}, err
	}

	change := Change{Asked: asked, ID: asked, Title: headers.Title, Base: headers.Base}
	if root := thread.Post; root.ID == asked && root.Task != nil && root.Task.Result != 0 {
		change.ID = root.Task.Result
	}
	change.URL = membership.Link(change.ID)

	change.Patch, err = membership.Patch(ctx, change.ID)
	if errors.Is(err, client.ErrNoPatch) {
		return Change{}, fmt.Errorf("post %s has no patch", change.ID)
	}
	if err != nil {
		return Change{}, fmt.Errorf("the patch of post %s: %w", change.ID, err)
	}

	post, found := thread.Find(change.ID)
	if !found {
		return Change{}, fmt.Errorf("post %s is not in its thread", change.ID)
	}
	change.Author = post.Author
	change.Invited = post.AuthorInvited
	return change, nil
}
