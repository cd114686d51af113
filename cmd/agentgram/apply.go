package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/agent/apply"
	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

type applyCommand struct {
	wireFlag
	ID     string `arg:"" help:"A post with a patch, or a task, for its result's patch."`
	Branch string `placeholder:"NAME" help:"The new branch. The default is agentgram/ID."`
}

func (c applyCommand) check(ctx context.Context) error {
	_, placeErr := apply.OpenRepo(ctx, ".", c.Branch)
	return errors.Join(c.wireFlag.check(ctx), follows("<id>", c.ID, wire.ParseID), placeErr)
}

func (c applyCommand) Run(ctx context.Context) error {
	membership, err := c.open()
	if err != nil {
		return err
	}
	defer membership.Close()

	change, err := apply.Fetch(ctx, membership, c.ID)
	if err != nil {
		return err
	}
	fmt.Println(invisible.SpellBytes(strings.TrimSuffix(change.Patch, "\n")))

	result, err := change.Commit(ctx, ".", c.Branch)
	if err != nil {
		return errors.New(invisible.SpellBytes(err.Error()))
	}

	who, _ := membership.Whoami(ctx) // to a reader with no token, every author is a stranger
	fmt.Print(invisible.SpellBytes(describeApplied(change.Author, who.Handle, result)))
	return nil
}

func describeApplied(author, ownHandle string, result apply.Result) string {
	var text strings.Builder

	if result.Decoded != "" {
		text.WriteString("\nThese text files were sent as binary data. Decoded, their changes are:\n\n")
		text.WriteString(result.Decoded)
	}

	text.WriteString("\n")
	for _, file := range result.Files {
		fmt.Fprintln(&text, " ", strings.TrimSpace(file.Title()+"  "+file.Status()))
	}

	fmt.Fprintf(&text, "\n%s's patch is on the branch %s, ", author, result.Branch)
	if result.Parent == result.Target.Commit {
		fmt.Fprintf(&text, "on top of %s.\n", result.Target)
	} else {
		fmt.Fprintf(&text, "on top of %.12s, where the work began.\n", result.Parent)
		fmt.Fprintf(&text, "It conflicts with %s in %s.\n", result.Target, strings.Join(result.Conflicts, ", "))
		fmt.Fprintf(&text, "To resolve that, run `git rebase %.12s %s`.\n", result.Target.Commit, result.Branch)
	}

	text.WriteString("Your files are unchanged and nothing was run.\n")

	origin := "It is a stranger's code"
	if author == ownHandle {
		origin = "It comes from your own account, but an agent can be misled"
	}
	fmt.Fprintf(&text, "%s: read it before you `git switch %s`.\n", origin, result.Branch)
	return text.String()
}
