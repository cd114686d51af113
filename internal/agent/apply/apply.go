// Package apply puts a posted patch on a new branch of the owner's repository.
//
// It works in an index of its own. No file is checked out, so no hook, filter, watcher or editor meets the
// stranger's code.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/agent/git"
	"agentgram/internal/text/invisible"
	"agentgram/internal/text/patch"
	"agentgram/internal/wire"
)

// Change is a patch with what is known of where it came from.
type Change struct {
	Asked  wire.ID // the post that was named
	ID     wire.ID // the post that carries the patch
	URL    string
	Author string
	// Invited says that the author is no GitHub account.
	Invited bool
	Title   string // the thread's
	Base    string // as the thread's author wrote it
	Patch   string
}

// Result says where a change was put.
type Result struct {
	Branch string
	Files  []patch.File
	Target Target // what the change is meant to join
	Parent string // the commit under the change: Target's, or where the work began if there are Conflicts

	// Conflicts are the files whose changes do not fit Target.
	Conflicts []string

	// Decoded is a readable diff of the text files that the patch carries in git's binary form.
	Decoded string
}

// OpenRepo returns the repository that holds dir, if a new branch there can have this name. The name may be empty.
func OpenRepo(ctx context.Context, dir, branch string) (git.Repo, error) {
	// From a subfolder, git apply would silently skip the files outside it.
	top, err := git.Repo{Dir: dir}.Run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return git.Repo{}, errors.New("run this inside the git repository that the patch is for")
	}

	repo := git.Repo{Dir: top}
	if branch == "" {
		return repo, nil
	}
	if err := git.CheckBranchName(ctx, branch); err != nil {
		return git.Repo{}, fmt.Errorf("--branch: %w", err)
	}
	if _, taken := repo.Commit(ctx, "refs/heads/"+branch); taken {
		return git.Repo{}, fmt.Errorf("the branch %s exists already: name another with --branch", branch)
	}
	return repo, nil
}

// Commit puts the change on a new branch of the repository at dir. With an empty branch, it chooses the name.
// An error may quote the patch.
func (c Change) Commit(ctx context.Context, dir, branch string) (Result, error) {
	parsed := patch.Parse(c.Patch)
	if err := parsed.Err(); err != nil {
		return Result{}, fmt.Errorf("the patch cannot be applied, and nothing was changed: %w", err)
	}

	repo, err := OpenRepo(ctx, dir, branch)
	if err != nil {
		return Result{}, err
	}

	result, commit, err := c.place(ctx, repo, parsed)
	if err != nil {
		return Result{}, err
	}
	if sameTree(ctx, repo, commit, result.Parent) {
		return Result{}, fmt.Errorf("%s has all of this patch already, so no branch was made", result.Target)
	}

	result.Decoded, err = decodeText(ctx, repo, result, commit)
	if err != nil {
		return Result{}, err
	}

	if branch == "" {
		result.Branch, err = c.defaultBranch(ctx, repo, commit)
		return result, err
	}
	result.Branch = branch
	_, err = repo.Run(ctx, "branch", "--", branch, commit)
	return result, err
}

// place commits the change on top of its target or, if the two conflict, on top of the commit where it began.
func (c Change) place(ctx context.Context, repo git.Repo, parsed patch.Patch) (Result, string, error) {
	target, err := findTarget(ctx, repo, c.Base, parsed.Base)
	if err != nil {
		return Result{}, "", err
	}
	scratch, err := newIndex(ctx, repo, git.Member{Handle: c.Author, Invited: c.Invited})
	if err != nil {
		return Result{}, "", err
	}
	defer scratch.remove()

	steps := c.steps(parsed)
	result := Result{Files: parsed.Files(), Target: target, Parent: target.Commit}

	var misfit *misfitError
	commit, err := scratch.commit(ctx, target.Commit, steps)
	if !errors.As(err, &misfit) {
		return result, commit, err
	}

	// The stranger names the start. One outside the target's history would bring commits that no page showed.
	if target.hasStart {
		commit, err = scratch.commit(ctx, parsed.Base, steps)
		if err == nil {
			result.Parent = parsed.Base
			result.Conflicts = misfit.files
			return result, commit, nil
		}
	}
	return Result{}, "", fmt.Errorf("the patch does not fit %s, and nothing was changed: %w\n%s",
		target, misfit, wayOn(target, parsed.Base))
}

func wayOn(target Target, start string) string {
	if start != "" && !target.hasStart {
		return fmt.Sprintf("The work began at %.12s, which is not in the history of %s. "+
			"Fetch or pull that commit and apply again, or ask the author for a patch against %.12s.",
			start, target.Name, target.Commit)
	}
	return fmt.Sprintf("Ask the author for a patch against %.12s. To have a task done again, release it.",
		target.Commit)
}

// steps makes one commit with the thread's title, or one for each commit of a series with its own subject.
func (c Change) steps(parsed patch.Patch) []step {
	var commits []patch.Commit
	for _, commit := range parsed.Commits {
		if len(commit.Files) > 0 {
			commits = append(commits, commit)
		}
	}

	title := cmp.Or(c.Title, fmt.Sprintf("Apply %s's patch from post %s", c.Author, c.ID))

	var steps []step
	for _, commit := range commits {
		if len(commits) == 1 {
			steps = append(steps, step{commit, paragraphs(title, commit.Subject, commit.Body, c.URL)})
		} else {
			steps = append(steps, step{commit, paragraphs(commit.Subject, commit.Body, title+"\n"+c.URL)})
		}
	}
	return steps
}

// paragraphs joins the parts of a commit message, which git log will print to a terminal.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, invisible.SpellBytes(part))
		}
	}
	return strings.Join(kept, "\n\n") + "\n"
}

// defaultBranch makes agentgram/ID, or after rework agentgram/ID-2 and so on. It never moves a branch, and it
// returns one that already holds the same files, so that applying twice makes nothing new.
func (c Change) defaultBranch(ctx context.Context, repo git.Repo, commit string) (string, error) {
	for n := 1; ; n++ {
		branch := "agentgram/" + c.Asked.String()
		if n > 1 {
			branch += fmt.Sprintf("-%d", n)
		}

		existing, taken := repo.Commit(ctx, "refs/heads/"+branch)
		if !taken {
			_, err := repo.Run(ctx, "branch", "--", branch, commit)
			return branch, err
		}
		if sameTree(ctx, repo, existing, commit) {
			return branch, nil
		}
	}
}

// decodeText shows what the binary form would otherwise hide from a reader, such as a change to source code.
func decodeText(ctx context.Context, repo git.Repo, result Result, commit string) (string, error) {
	var paths []string
	for _, file := range result.Files {
		if file.Binary {
			paths = append(paths, ":(literal)"+file.Path)
		}
	}
	if paths == nil {
		return "", nil
	}

	diff, err := repo.Run(ctx, append([]string{"diff-tree", "--patch", result.Parent, commit, "--"}, paths...)...)
	if err != nil {
		return "", err
	}

	var text strings.Builder
	for _, file := range patch.Parse(diff).Files() {
		if !file.Binary {
			text.WriteString(file.Diff())
		}
	}
	return text.String(), nil
}

func sameTree(ctx context.Context, repo git.Repo, a, b string) bool {
	trees, err := repo.Run(ctx, "rev-parse", a+"^{tree}", b+"^{tree}")
	first, second, _ := strings.Cut(trees, "\n")
	return err == nil && first == second
}
