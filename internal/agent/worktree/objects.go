package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
)

// fetchLocal is a fetch from a repository on this machine, into a new one at dir. A plain fetch would unpack and hash
// every object of the history. This takes the refs first, and then copies what they reach as it is stored.
func fetchLocal(ctx context.Context, dir, source string, refspecs []string, withTags bool) error {
	answer, err := git.Repo{Dir: source}.Run(ctx,
		"rev-parse", "--is-shallow-repository", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	shallow, objects, _ := strings.Cut(answer, "\n")

	// The owner's git config says which folders can be trusted, but must not shape the new repository.
	repo := git.Repo{Dir: dir}.WithConfig(
		"fetch.unpackLimit=1",          // only packs are copied from a seed
		"transfer.unpackLimit=1",       // which an older git puts first
		"fetch.writeCommitGraph=false", // it would rest on the source's, which is only borrowed
		"core.logAllRefUpdates=false",  // a reflog would record the source
	)
	options := []string{"--update-shallow"}
	if !withTags {
		options = append(options, "--no-tags")
	}
	if shallow == "true" { // only a plain fetch learns where the history ends
		return fetch(ctx, repo, source, refspecs, options...)
	}

	// While it borrows, git has the commit of every tag, and would take even the private ones.
	if err := fetch(ctx, borrowing(repo, objects), source, refspecs, "--no-tags"); err != nil {
		return err
	}
	if err := copyObjects(ctx, git.Isolated(dir), objects, "", "--all"); err != nil || !withTags {
		return err
	}
	return fetch(ctx, repo, source, refspecs)
}

// copyObjects gives a repository a pack of its own, with what some revisions reach in another's folder of objects.
func copyObjects(ctx context.Context, repo git.Repo, objects, revisions string, options ...string) error {
	args := slices.Concat(
		[]string{"pack-objects", "--quiet", "--revs", "--delta-base-offset", "--window=0", "--compression=1"},
		options,
		[]string{filepath.Join(packsOf(repo.Dir), "pack")},
	)
	_, err := borrowing(repo, objects).WithStdin(revisions).Run(ctx, args...)
	return err
}

// borrowing lets git read another folder of objects. Nothing of that is written down in the repository.
func borrowing(repo git.Repo, objects string) git.Repo {
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects) + `"` // a colon would split it
	return repo.WithEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoted)
}

func objectsOf(dir string) string { return filepath.Join(dir, ".git", "objects") }

func packsOf(dir string) string { return filepath.Join(objectsOf(dir), "pack") }
