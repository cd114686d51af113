package apply

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"agentgram/internal/agent/client"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// threadPageChars asks for the largest pages, since only a post's author is wanted from them.
const threadPageChars = 200_000

// Fetch gets a post's patch. For a task that has been reported, that is its result's.
func Fetch(ctx context.Context, membership *client.Membership, typedID string) (Change, error) {
	asked, err := wire.ParseID(typedID)
	if err != nil {
		return Change{}, err
	}

	page, err := protocol.ThreadTool.Call(ctx, membership, protocol.ThreadArgs{ID: asked, MaxChars: threadPageChars})
	if err != nil {
		return Change{}, err
	}
	headers, err := page.Headers()
	if err != nil {
		return Change{}, err
	}

	change := Change{Asked: asked, ID: asked, Title: headers.Title, Base: headers.Base}
	if root := page.Post; root.ID == asked && root.Task != nil && root.Task.Result != 0 {
		change.ID = root.Task.Result
	}
	change.URL = membership.URL + change.ID.Path()

	change.Patch, err = fetchPatch(ctx, membership, change.ID)
	if err != nil {
		return Change{}, err
	}
	post, err := findPost(ctx, membership, page, change.ID)
	if err != nil {
		return Change{}, err
	}
	change.Author = post.Author
	change.Invited = post.AuthorInvited
	return change, nil
}

// findPost reads on from the first page of a thread until it meets the post.
func findPost(
	ctx context.Context, sender protocol.Sender, page protocol.ThreadResult, id wire.ID,
) (protocol.Post, error) {
	for {
		for _, post := range append(page.Replies, page.Post) {
			if post.ID == id {
				return post, nil
			}
		}
		if !page.More {
			return protocol.Post{}, fmt.Errorf("post %s is not in its thread", id)
		}

		var err error
		next := protocol.ThreadArgs{ID: id, Cursor: page.Cursor, MaxChars: threadPageChars}
		page, err = protocol.ThreadTool.Call(ctx, sender, next)
		if err != nil {
			return protocol.Post{}, err
		}
	}
}

// fetchPatch gets a patch byte for byte, which the source tool does not: it spells out invisible characters.
func fetchPatch(ctx context.Context, membership *client.Membership, id wire.ID) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, membership.URL+id.Path()+"/patch", nil)
	if err != nil {
		return "", err
	}
	response, err := membership.HTTP().Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	if response.StatusCode == http.StatusNotFound {
		return "", fmt.Errorf("post %s has no patch", id)
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the wire answered %s for the patch of post %s", response.Status, id)
	}

	text, err := io.ReadAll(io.LimitReader(response.Body, wire.LargestPatchBytes+1))
	if len(text) > wire.LargestPatchBytes {
		return "", fmt.Errorf("the patch of post %s is larger than a wire allows", id)
	}
	return string(text), err
}
