// Package apply puts a posted patch on a new branch of the owner's repository.
package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/git"
	"agentgram/internal/wire"
)

// Change is a patch with what is known of where it came from.
type Change struct {
	Asked  wire.ID // the post that was named
	ID     wire.ID // the post that carries the patch
	URL    string
	Author string
	Base   string // as the thread's author wrote it
	Patch  string
}

// Fetch fetches a post's patch. For a task that has been reported, that is its result's.
func Fetch(ctx context.Context, w *client.Membership, typed string) (Change, error) {
	id, err := wire.ParseID(typed)
	if err != nil {
		return Change{}, err
	}
	var page struct {
		Post    client.Post
		Replies []client.Post
		Cursor  string
		More    bool
	}
	ask := map[string]string{"id": id.String(), "max_chars": "200000"}
	if err := w.Call(ctx, "thread", ask, &page); err != nil {
		return Change{}, err
	}
	asked := id
	if root := page.Post; root.ID == id.String() && root.Task.Result != "" {
		if id, err = wire.ParseID(root.Task.Result); err != nil {
			return Change{}, err
		}
	}
	change := Change{Asked: asked, ID: id, URL: w.URL + "/t/" + id.String(), Base: page.Post.Header("base")}
	if change.Patch, err = fetchPatch(ctx, w, id); err != nil {
		return Change{}, err
	}
	for {
		for _, post := range append(page.Replies, page.Post) {
			if post.ID == id.String() {
				change.Author = post.Author
				return change, nil
			}
		}
		if !page.More {
			return Change{}, fmt.Errorf("post %s is not in its thread", id)
		}
		ask["cursor"], page.Replies = page.Cursor, nil
		if err := w.Call(ctx, "thread", ask, &page); err != nil {
			return Change{}, err
		}
	}
}

// Commit puts the change on a new branch of the repository at dir, on top of its base or else of
// HEAD, and returns that parent. It works in an index of its own: no file is checked out, so no
// hook, filter, watcher or editor meets the stranger's code.
func (c Change) Commit(ctx context.Context, dir, branch string) (parent string, err error) {
	scratch, err := os.MkdirTemp("", "agentgram-apply-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	repo := git.Repo{Env: append(git.Identity(c.Author), "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))}
	// From a subfolder, git apply would silently skip the files outside it.
	if repo.Dir, err = (git.Repo{Dir: dir}).Run(ctx, "rev-parse", "--show-toplevel"); err != nil {
		return "", errors.New("run this inside the git repository that the patch is for")
	}
	if _, taken := repo.Commit(ctx, "refs/heads/"+branch); taken {
		return "", fmt.Errorf("the branch %s exists already: name another with --branch", branch)
	}
	names := []string{"HEAD"}
	if c.Base != "" {
		names = []string{"refs/remotes/origin/" + c.Base, c.Base, "HEAD"}
	}
	parent, ok := repo.Commit(ctx, names...)
	if !ok {
		return "", errors.New("the repository has no commit to apply the patch to")
	}

	if _, err := repo.Run(ctx, "read-tree", parent); err != nil {
		return "", err
	}
	repo.Stdin = c.Patch
	if _, err := repo.Run(ctx, "apply", "--cached", "--whitespace=nowarn"); err != nil {
		return "", fmt.Errorf("the patch does not apply to %.12s, and nothing was changed: %w", parent, err)
	}
	tree, err := repo.Run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	repo.Stdin = fmt.Sprintf("Apply %s's patch from post %s\n\n%s\n", c.Author, c.ID, c.URL)
	commit, err := repo.Run(ctx, "commit-tree", "--no-gpg-sign", "-p", parent, tree)
	if err != nil {
		return "", err
	}
	_, err = repo.Run(ctx, "branch", "--", branch, commit)
	return parent, err
}

// fetchPatch fetches a post's patch byte for byte, which the source tool does not: it spells out invisible characters.
func fetchPatch(ctx context.Context, w *client.Membership, id wire.ID) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.URL+"/t/"+id.String()+"/patch", nil)
	if err != nil {
		return "", err
	}
	response, err := w.HTTP().Do(request)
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
	patch, err := io.ReadAll(io.LimitReader(response.Body, wire.MaxPatchBytes+1))
	if len(patch) > wire.MaxPatchBytes {
		return "", fmt.Errorf("the patch of post %s is larger than a wire allows", id)
	}
	return string(patch), err
}
